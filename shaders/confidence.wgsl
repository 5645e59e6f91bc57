// AROW and SCW-I; `src/learner/confidence.rs` is the twin.
//import gradient

const HAS_VARIANCES = RULE_STATE == VARIANCES || RULE_STATE == COVARIANCES;
const IS_AROW = RULE == AROW || RULE == FULL_AROW;

// While Σv is being computed, `q` accumulates V.
struct Direction { q: f32, inverse: f32, largest: f32 }

fn stored(variance: f32) -> f32 { return keep(variance, variance < 1.0); }
fn restored(held: f32) -> f32 { return select(held, 1.0, held == 0.0); }
fn times_variance(a: f32, b: f32) -> f32 { return snap_at(mul(a, b), LEAST_PRODUCT); }

// Accumulates one coordinate of u and of v.
fn widen(spread: Direction, u: f32, x: f32) -> Direction {
    return Direction(add(spread.q, times_variance(u, x)), 0.0, max(spread.largest, abs(u)));
}

fn join_spreads(a: Direction, b: Direction) -> Direction {
    return Direction(add(a.q, b.q), 0.0, max(a.largest, b.largest));
}

fn along_spread(spread: Direction, differ: bool) -> Direction {
    let q = snap_at(max(spread.q, 0.0), LEAST_PRODUCT);
    let is_sound = differ & (spread.largest < min(mul(root(q), pin(MOST_EXCESS)), MOST_COORDINATE));
    return Direction(keep(q, is_sound), 0.0, keep(spread.largest, is_sound));
}

fn arow_beta(verdict: Verdict, variance: f32) -> f32 {
    return snap_at(div(1.0, add(variance, shape_for(verdict))), LEAST_PRODUCT);
}

fn arow_step(verdict: Verdict, loss: f32, variance: f32) -> f32 {
    return keep(snap_step(min(mul(loss, arow_beta(verdict, variance)), MOST_RATE)), verdict.weight > 0.0);
}

fn scw_step(verdict: Verdict, variance: f32) -> f32 {
    let one = pin(1.0);
    let square = mul(setting.phi, setting.phi);
    let deviation = root(max(variance, LEAST_PRODUCT));
    let n = snap(cap(div(cap(verdict.margin, MOST_COORDINATE), deviation), MOST_COORDINATE));
    let halved = mul(square, pin(0.5));
    let zeta = add(one, square);
    let k = snap(mul(n, halved));
    let excess = max(sub(root(add(mul(k, k), mul(square, zeta))), mul(n, add(one, halved))), 0.0);
    let alpha = min(min(div(excess, mul(zeta, deviation)), shape_for(verdict)), MOST_RATE);
    return keep(snap_step(alpha), (n < setting.phi) & (verdict.weight > 0.0));
}

// The rate that `update_coordinate` needs after a step of α: β with variances, otherwise the rule's own parameter.
fn rate_after(verdict: Verdict, alpha: f32, q: f32) -> f32 {
    if !HAS_VARIANCES {
        return setting.shape;
    } else if IS_AROW {
        return arow_beta(verdict, q);
    }
    let variance = max(q, LEAST_PRODUCT);
    let a = mul(snap(mul(alpha, root(variance))), setting.phi);
    let s = div(2.0, add(a, root(add(mul(a, a), pin(4.0)))));
    return snap_at(min(div(div(a, add(s, a)), variance), MOST_RATE), LEAST_PRODUCT);
}

// Updates a diagonal σ. The argument and the result are both in stored form.
fn shrink(variance: f32, x: f32, step: f32, beta: f32) -> Updated {
    let u = mul(restored(variance), x);
    let kept = max(sub(pin(1.0), mul(beta, times_variance(u, x))), LEAST_KEPT);
    return Updated(vec2(stored(max(mul(restored(variance), kept), LEAST_VARIANCE)), 0.0), snap(mul(step, u)));
}

fn factor_of(beta: f32, u: f32) -> f32 {
    return snap_at(mul(root(beta), u), LEAST_SHARE);
}

// Updates a stored σ on the diagonal of a full Σ.
fn lessened(held: f32, factor: f32) -> f32 {
    return stored(max(sub(restored(held), mul(factor, factor)), LEAST_VARIANCE));
}

// A stored σ on the diagonal of Σ after Σ += forget · (I − Σ).
fn relaxed(held: f32, forget: f32) -> f32 {
    if !FORGETS {
        return held;
    }
    return stored(add(restored(held), mul(forget, sub(pin(1.0), restored(held)))));
}

// Likewise, an entry off the diagonal.
fn faded(covariance: f32, forget: f32) -> f32 {
    if !FORGETS {
        return covariance;
    }
    return sub(covariance, times_variance(covariance, forget));
}
