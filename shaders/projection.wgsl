// The Projectron's test, and the mathematics of replacing a row; `src/learner/projection.rs` is the twin.
//import maintenance
//import step

struct Placement { joins: bool, floor_decided: bool }

fn twice(x: f32) -> f32 {
    return add(x, x);
}

fn place(verdict: Verdict, squared_norm: f32, delta: f32, own: f32, is_full: bool, chosen: ptr<function, Step>) -> Placement {
    let loss = verdict.loss;
    let p = select(squared_norm, twice(squared_norm), HAS_CONTEST);
    let away = select(delta, mul(pin(SQRT_2), delta), HAS_CONTEST);
    let is_margin_error = LEARNS_MARGINS && !verdict.mistake;
    if is_margin_error && loss > 0.0 && p > 0.0 {
        (*chosen).tau = snap_step(margin_step(loss, p, away));
    }
    var eta = maintenance.eta;
    if maintenance.u > 0.0 {
        eta = div(sub(sub(twice(loss), p), pin(0.5)), twice(maintenance.u));
    }
    let is_new = !IS_SHARED && away > eta && !is_margin_error && (!is_full || maintenance.replaces != 0u);
    let joins = is_new && delta > mul(pin(FLOOR), root(own));
    if !joins && p == 0.0 {
        (*chosen).tau = 0.0;
        (*chosen).is_due = false;
    }
    return Placement(joins, is_new && !joins);
}

fn margin_step(loss: f32, p: f32, delta: f32) -> f32 {
    let tau = min(snap_step(div(loss, p)), 1.0);
    if maintenance.u > 0.0 {
        return keep(tau, sub(sub(twice(loss), snap(mul(tau, p))), mul(twice(maintenance.u), delta)) >= 0.0);
    }
    let gain = keep(max(sub(loss, div(delta, max(maintenance.eta, LEAST_VALUE))), 0.0), maintenance.eta > 0.0);
    return min(tau, div(twice(gain), p));
}

fn update_usage(usage: f32, k: f32) -> f32 {
    return snap_step(add(usage, mul(pin(USAGE_RATE), sub(min(mul(k, k), MOST_KERNEL), usage))));
}

fn add_share(squares: f32, residual: f32) -> f32 {
    let share = snap(cap(residual, MOST_COORDINATE));
    return min(add(squares, mul(share, share)), MOST_KERNEL);
}

fn worth(usage: f32, squares: f32) -> f32 {
    return snap_at(mul(usage, squares), 0x1p-100f);
}

struct Rotation { cosine: f32, sine: f32, length: f32 }

fn clearing(a: f32, b: f32) -> Rotation {
    let hypotenuse = root(add(mul(a, a), mul(b, b)));
    return Rotation(snap(div(a, hypotenuse)), snap(div(b, hypotenuse)), hypotenuse);
}

fn rotate(by: Rotation, x: f32, y: f32) -> vec2f {
    return vec2(snap(add(mul(by.cosine, x), mul(by.sine, y))), snap(sub(mul(by.cosine, y), mul(by.sine, x))));
}
