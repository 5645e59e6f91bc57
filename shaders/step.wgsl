// How far to step; `src/learner/step.rs` is the twin.
//import confidence
//import formula
//import tally

struct Step { tau: f32, is_due: bool, violates_kappa: bool }

// `delta` is a projection's δ, which only a formula uses.
fn choose_step(verdict: Verdict, direction: Direction, delta: f32) -> Step {
    let round_number = tally.rounds + 1u;
    let counts = !WEIGHTED | (verdict.weight > 0.0);
    let kappa = select(setting.kappa, mul(setting.kappa, verdict.weight), WEIGHTED);
    let loss = min(verdict.loss, MOST_LOSS);
    let reach = keep(select(loss, mul(setting.gamma1, loss), HAS_GAMMA1), counts);
    let upper = snap_step(mul(reach, direction.inverse));
    let lower = keep(min(kappa, upper), HAS_FLOOR & verdict.significant);
    var tau = upper;
    var is_due = verdict.significant & (setting.must_move > 0.0);
    if IS_PACED {
        tau = in_range(mul(mul(setting.shape, max(pace(round_number), setting.named[0])), slope(verdict)));
    } else if RULE_STATE == GRADIENTS || RULE_STATE == PROXIMAL {
        tau = in_range(slope(verdict));
    } else if IS_AROW {
        tau = arow_step(verdict, loss, direction.q);
    } else if HAS_VARIANCES {
        tau = scw_step(verdict, direction.q);
    } else if rule() == GENERAL {
        let rise = snap_step(mul(shape_for(verdict), select(upper, sub(upper, lower), HAS_FLOOR)));
        tau = min(upper, select(rise, add(lower, rise), HAS_FLOOR));
    } else if rule() == PA1 {
        tau = max(lower, min(shape_for(verdict), upper));
    } else if rule() == PA2 {
        tau = max(lower, snap_step(div(reach, add(direction.q, shape_for(verdict)))));
    } else if rule() == PERCEPTRON {
        tau = keep(select(1.0, verdict.weight, WEIGHTED), verdict.mistake);
        is_due = verdict.mistake;
    } else if rule() == EVALUATE {
        tau = 0.0;
        is_due = false;
    } else if RULE == CUSTOM {
        let weight = select(pin(1.0), verdict.weight, WEIGHTED);
        let proposal = propose(Variables(
            limit(loss), direction.q, upper, lower, from_count(round_number), weight,
            limit(verdict.margin), from_count(tally.mistakes), from_count(tally.support), delta,
        ));
        tau = max(lower, min(snap_step(max(proposal, 0.0)), max(upper, keep(setting.shape, counts & (loss > 0.0)))));
        is_due |= verdict.significant & (proposal > 0.0);
    }
    return Step(tau, is_due & counts, HAS_FLOOR & verdict.significant & (direction.q > 0.0) & (kappa > upper));
}
