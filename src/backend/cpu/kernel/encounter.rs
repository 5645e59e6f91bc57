//! From the scores of a round to what its decision needs.

use std::array::from_ref;

use crate::backend::{Job, Stream};
use crate::data::Task;
use crate::learner::{Encounter, task};

/// The output to raise, and for a task with classes the one to lower.
pub(super) type Outputs = (usize, Option<usize>);

/// `own` is k(x, x), and `f` gives the score of an output.
#[inline(always)]
pub(super) fn encounter(
    Job { data, design, .. }: Job,
    Stream { setting, .. }: &Stream,
    example: u32,
    [own, p]: [f32; 2],
    f: impl Fn(usize) -> f32,
) -> (Encounter, Outputs) {
    let (q, example) = (data.rows[example as usize].q, &data.examples[example as usize]);
    let (verdict, (r, s)) = match data.problem.task {
        Task::Binary => (task::binary(f(0), example.y), (0, None)),
        Task::Regression => (task::regression(f(0), example.y, setting.theta), (0, None)),
        task => {
            let ([contest], [verdict]) = task::contest(
                task,
                data,
                example,
                from_ref(setting),
                #[inline(always)]
                |option| [f(option)],
            );
            (verdict, (contest.r as usize, Some(contest.s as usize)))
        }
    };
    let (verdict, classes_differ) = (verdict.under(design.rule), s.map(|s| s != r));
    (Encounter { verdict, f: f(r), own, has_features: q > 0.0, p, classes_differ }, (r, s))
}
