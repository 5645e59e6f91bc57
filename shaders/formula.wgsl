// A custom formula's operations, from which the host generates `propose`; `src/learner/formula/evaluate.rs` is the twin.
//import portable

struct Variables {
    loss: f32, q: f32, upper: f32, floor: f32, round: f32, weight: f32, score: f32, mistakes: f32, support: f32, delta: f32,
}

fn limit(x: f32) -> f32 { return snap_at(cap(x, MOST_RESULT), LEAST_RESULT); }

fn formula_add(a: f32, b: f32) -> f32 { return limit(add(a, b)); }
fn formula_subtract(a: f32, b: f32) -> f32 { return limit(sub(a, b)); }
fn formula_multiply(a: f32, b: f32) -> f32 { return limit(mul(cap(a, MOST_FACTOR), cap(b, MOST_FACTOR))); }
fn formula_divide(a: f32, b: f32) -> f32 { return limit(div(a, select(b, LEAST_RESULT, b == 0.0))); }
fn formula_min(a: f32, b: f32) -> f32 { return min(a, b); }
fn formula_max(a: f32, b: f32) -> f32 { return max(a, b); }
fn formula_root(x: f32) -> f32 { return root(max(x, 0.0)); }
fn formula_abs(x: f32) -> f32 { return abs(x); }
fn formula_log(x: f32) -> f32 { return logarithm(max(x, LEAST_RESULT)); }

fn formula_exp(x: f32) -> f32 {
    let falling = carried_exp(negate(abs(cap(x, MOST_EXPONENT))));
    return select(keep(mul(falling, pin(UNCARRY)), x >= negate(MOST_EXPONENT)), div(CARRY, falling), x > 0.0);
}

fn formula_power(a: f32, exponent: f32) -> f32 {
    let b = cap(exponent, MOST_TURNS);
    let size = formula_exp(limit(mul(b, formula_log(abs(a)))));
    let of_negative = keep(select(negate(size), size, fraction(mul(b, pin(0.5))) == 0.0), fraction(b) == 0.0);
    return keep(select(size, of_negative, a < 0.0), !((a == 0.0) & (b > 0.0)));
}
