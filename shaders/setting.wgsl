// One point of a parameter grid; `src/learner/setting.rs` is the twin, and explains the fields.

struct Setting {
    gamma1: f32,
    kappa: f32,
    shape: f32,
    theta: f32,
    max_loss: f32,
    must_move: f32,
    phi: f32,
    positive_weight: f32,
    weight: f32,
    named: array<f32, MOST_NAMES>,
}

var<private> setting: Setting;
