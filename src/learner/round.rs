//! The middle of every round: from a verdict to a step, with the counts and the checks on range.

use super::task::Verdict;
use super::{Direction, Status, Step, Tally};
use crate::data::Task;
use crate::math::{Lanes, MOST_INCREMENT, MOST_LOSS};

/// Counts a round and returns its step τ, which is 0 where nothing is to change.
///
/// A stream whose numbers leave the range of the arithmetic stops here, before the round counts.
#[inline(always)]
pub(crate) fn settle<V: Lanes>(
    task: Task,
    verdict: &Verdict<V>,
    step: &Step<V>,
    direction: &Direction<V>,
    tally: &mut Tally<V>,
) -> V {
    let moves = direction.moves(step.tau);
    let overflows = verdict.loss.ge(step.tau.like(MOST_LOSS))
        | (step.tau * direction.largest).ge(step.tau.like(MOST_INCREMENT));
    let underflows = step.is_due & direction.q.is_positive() & !moves;
    if V::any(overflows | underflows) {
        tally.stop(overflows, Status::Overflow);
        tally.stop(underflows, Status::Underflow);
    }

    let running = tally.running();
    tally.record(task, verdict, running);
    V::count(&mut tally.updates, running & moves);
    V::count(&mut tally.kappa_violations, running & step.violates_kappa);
    step.tau.keep(running & moves)
}
