// The part of a round that all learners share: range checks and counts; `src/learner/round.rs` is the twin.
//import step
//import tally

fn between_classes(direction: Direction, differ: bool) -> Direction {
    let q = add(direction.q, direction.q);
    return Direction(keep(q, differ), keep(mul(direction.inverse, pin(0.5)), differ), keep(direction.largest, differ));
}

fn moves(direction: Direction, tau: f32) -> bool {
    return reaches(mul(tau, direction.largest), LEAST_VALUE);
}

// Counts a round and returns its step, or stops the stream.
//
// Here and in the rest of a round, `&` and `|` replace `&&` and `||`, which would each compile to a branch.
fn settle(verdict: Verdict, chosen: Step, direction: Direction) -> f32 {
    let is_moving = moves(direction, chosen.tau);
    stop(reaches(verdict.loss, MOST_LOSS) | reaches(mul(chosen.tau, direction.largest), MOST_INCREMENT), OVERFLOW);
    stop(chosen.is_due & (direction.q > 0.0) & !is_moving, UNDERFLOW);
    if tally.status != OK {
        return 0.0;
    }
    record(verdict);
    tally.updates += u32(is_moving);
    tally.kappa_violations += u32(chosen.violates_kappa);
    return keep(chosen.tau, is_moving);
}
