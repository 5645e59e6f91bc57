// A custom formula's operations, from which the host generates `propose`; `src/learner/formula/evaluate.rs` is the twin.
//import portable

struct Variables { loss: f32, q: f32, upper: f32, floor: f32, round: f32, weight: f32 }

fn limit(x: f32) -> f32 { return snap_at(cap(x, MOST_RESULT), LEAST_RESULT); }

fn formula_add(a: f32, b: f32) -> f32 { return limit(add(a, b)); }
fn formula_subtract(a: f32, b: f32) -> f32 { return limit(sub(a, b)); }
fn formula_multiply(a: f32, b: f32) -> f32 { return limit(mul(cap(a, MOST_FACTOR), cap(b, MOST_FACTOR))); }
fn formula_divide(a: f32, b: f32) -> f32 { return limit(div(a, select(b, LEAST_RESULT, b == 0.0))); }
fn formula_min(a: f32, b: f32) -> f32 { return min(a, b); }
fn formula_max(a: f32, b: f32) -> f32 { return max(a, b); }
fn formula_root(x: f32) -> f32 { return root(max(x, 0.0)); }
