// Prepared data; `src/data/examples.rs` is the twin, and explains the fields.

struct Entry { feature: u32, value: f32 }
struct Row { start: u32, end: u32, q: f32, inverse: f32, smallest: f32, largest: f32 }
struct Example { first_row: u32, rows: u32, first_mark: u32, marks: u32, y: f32, weight: f32 }
struct Cost { rho: f32, root: f32 }

// The entries and rows are in `rows.wgsl` or `packed.wgsl`.
@group(0) @binding(3) var<storage> examples: array<Example>;
// Relevant options, or the bits of costs.
@group(0) @binding(4) var<storage> marks: array<u32>;

fn cost_of(example: Example, option: u32) -> Cost {
    let at = 2u * (example.first_mark + option);
    return Cost(bitcast<f32>(marks[at]), bitcast<f32>(marks[at + 1u]));
}
