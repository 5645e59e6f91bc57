// How a support set is maintained; `src/learner/maintenance.rs` is the twin, and explains the fields.

struct Maintenance {
    eta: f32,
    u: f32,
    margin: f32,
    retention: f32,
    rate: f32,
    budget: u32,
    max_support: u32,
    window: u32,
    replaces: u32,
}

var<private> maintenance: Maintenance;
