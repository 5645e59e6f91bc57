// Online gradient descent, AdaGrad and FTRL; `src/learner/gradient.rs` is the twin.
//import task

// A weight's rule state after a step, such as G or σ, and the weight's increment.
struct Updated { words: vec2f, increment: f32 }

fn pace(round_number: u32) -> f32 {
    return div(1.0, root(from_count(round_number)));
}

fn odds(margin: f32) -> f32 {
    return mul(carried_exp(negate(abs(margin))), pin(UNCARRY));
}

fn log_loss(margin: f32) -> f32 {
    let e = odds(margin);
    let sum = add(pin(1.0), e);
    let loss = snap(add(max(negate(margin), 0.0), add(logarithm(sum), sub(e, sub(sum, pin(1.0))))));
    return select(loss, min(loss, MOST_HELD_OUT_LOG_LOSS), rule() == EVALUATE);
}

// The example's weight h times the slope g of the loss.
fn slope(verdict: Verdict) -> f32 {
    if IS_SQUARED {
        return mul(verdict.weight, min(verdict.error, MOST_LOSS));
    } else if !IS_LOGISTIC {
        return keep(verdict.weight, verdict.loss > 0.0);
    }
    let e = odds(verdict.margin);
    return mul(verdict.weight, div(select(e, 1.0, verdict.margin < 0.0), add(pin(1.0), e)));
}

fn in_range(tau: f32) -> f32 {
    return snap_step(select(tau, min(tau, MOST_RATE), IS_SQUARED));
}

fn adapt(before: f32, rate: f32, unsnapped: f32) -> Updated {
    let gradient = snap(unsnapped);
    let squares = add(before, mul(gradient, gradient));
    return Updated(vec2(squares, 0.0), snap(mul(rate, div(gradient, root(max(squares, LEAST_STEP))))));
}

// `words` are −z and √n, and `named` are beta, l1 and l2.
fn follow_leader(words: vec2f, inverse_rate: f32, named: vec3f, w: f32, unsnapped: f32) -> Updated {
    let descent = snap(unsnapped);
    let norm = root(add(mul(words.y, words.y), mul(descent, descent)));
    let sum = cap(add(add(words.x, descent), snap(mul(w, mul(sub(norm, words.y), inverse_rate)))), MOST_RATE);
    let divisor = max(add(named.z, mul(add(named.x, norm), inverse_rate)), LEAST_STEP);
    let leader = snap(cap(div(sub(sum, cap(sum, named.y)), divisor), MOST_INCREMENT));
    return Updated(vec2(sum, norm), keep(sub(leader, w), descent != 0.0));
}
