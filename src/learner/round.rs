//! The part of a round that all learners share: checks that the chosen step is in range, and counts the round.

use super::gradient::log_loss;
use super::task::Verdict;
use super::{Design, Direction, Rule, Status, Step, Tally};
use crate::data::Task;
use crate::math::{Lanes, MOST_INCREMENT, MOST_LOSS};

/// Counts a round and returns its step τ, which is 0 where nothing is to change.
///
/// A stream whose numbers leave the range of the arithmetic stops here, before the round counts. `task` is the design's, passed
/// apart so that a loop can have it as a constant.
#[inline(always)]
pub(crate) fn settle<V: Lanes>(
    design: &Design,
    task: Task,
    verdict: &Verdict<V>,
    step: &Step<V>,
    direction: &Direction<V>,
    tally: &mut Tally<V>,
) -> V {
    let overflows = overflows(verdict.loss, step.tau * direction.largest);
    let underflows = step.is_due & direction.q.is_positive() & !direction.moves(step.tau);
    if V::any(overflows | underflows) {
        tally.stop(overflows, Status::Overflow);
        tally.stop(underflows, Status::Underflow);
    }
    if task == Task::Binary && design.has_log_loss {
        tally.error.add(log_loss(verdict.margin(), design.rule == Rule::Evaluate).keep(tally.running()));
    }
    let running = tally.running();
    tally.count_example(task, verdict, running);
    tally.count_mistake(task, verdict, running);
    V::count(&mut tally.kappa_violations, running & step.violates_kappa);
    count_step(task, verdict, step.tau, direction, running, tally)
}

#[inline(always)]
pub(crate) fn overflows<V: Lanes>(loss: V, largest_increment: V) -> V::Mask {
    loss.ge(loss.like(MOST_LOSS)) | largest_increment.ge(loss.like(MOST_INCREMENT))
}

/// Adds a round's losses and its update to the streams that are still `running`, and returns their step τ.
#[inline(always)]
pub(crate) fn count_step<V: Lanes>(
    task: Task,
    verdict: &Verdict<V>,
    tau: V,
    direction: &Direction<V>,
    running: V::Mask,
    tally: &mut Tally<V>,
) -> V {
    let moves = running & direction.moves(tau);
    tally.add_losses(task, verdict, running);
    V::count(&mut tally.updates, moves);
    tau.keep(moves)
}
