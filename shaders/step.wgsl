// How far to step; `src/learner/step.rs` is the twin.
//import formula
//import task

struct Direction { q: f32, inverse: f32, largest: f32 }
struct Step { tau: f32, is_due: bool, violates_kappa: bool }

fn choose_step(verdict: Verdict, direction: Direction, round_number: u32) -> Step {
    let loss = min(verdict.loss, MOST_LOSS);
    let reach = select(loss, mul(setting.gamma1, loss), HAS_GAMMA1);
    let upper = snap_step(mul(reach, direction.inverse));
    let lower = keep(min(setting.kappa, upper), HAS_FLOOR & verdict.significant);
    var tau = upper;
    var is_due = verdict.significant & (setting.must_move > 0.0);
    if rule() == GENERAL {
        let rise = snap_step(mul(setting.shape, select(upper, sub(upper, lower), HAS_FLOOR)));
        tau = min(upper, select(rise, add(lower, rise), HAS_FLOOR));
    } else if rule() == PA1 {
        tau = max(lower, min(setting.shape, upper));
    } else if rule() == PA2 {
        tau = max(lower, snap_step(div(reach, add(direction.q, setting.shape))));
    } else if rule() == PERCEPTRON {
        tau = keep(1.0, verdict.mistake);
        is_due = verdict.mistake;
    } else if rule() == EVALUATE {
        tau = 0.0;
        is_due = false;
    } else if RULE == CUSTOM {
        let proposal = propose(Variables(limit(loss), direction.q, upper, lower, from_count(round_number)));
        tau = max(lower, min(snap_step(max(proposal, 0.0)), upper));
        is_due |= verdict.significant & (proposal > 0.0);
    }
    return Step(tau, is_due, HAS_FLOOR & verdict.significant & (direction.q > 0.0) & (setting.kappa > upper));
}
