//! What rounds cost, in steps: about one access to a weight each, and never fewer than a thread's loop iterations.

use crate::backend::gpu::Gpu;
use crate::data::{Example, Examples};
use crate::learner::Design;

/// Threads that run whole rounds stay in lockstep, so they may take more steps than threads that pause and diverge.
const STEPS_A_FUEL: u64 = 8;
/// A longer round could outlast a submission's time by itself.
const LONGEST_ROUND: u64 = 1 << 18;
/// The fixed cost of a row, in addition to its entries.
const ROW_STEPS: u64 = 8;

fn steps(data: &Examples, design: &Design, example: &Example) -> u64 {
    let entries: u64 =
        data.rows_of(example).iter().map(|row| u64::from(row.end - row.start) + ROW_STEPS).sum();
    let updates = data.outputs.min(2) * design.layout().words_per_weight();
    entries * (data.outputs + 2 * updates) as u64
}

/// Number of rounds that are certain to fit in one dispatch. If 0, the shader has to pause within a round.
pub(super) fn rounds_in_dispatch(gpu: &Gpu, data: &Examples, design: &Design) -> u32 {
    // With few examples, the shuffle's permutation takes many iterations to give an index in range.
    let shuffle = 8 + 1024 / u64::from(data.len().max(1));
    let longest =
        shuffle + data.examples.iter().map(|example| steps(data, design, example)).max().unwrap_or(0);
    if longest > LONGEST_ROUND || design.rule.state().has_covariances() {
        0
    } else {
        (STEPS_A_FUEL * u64::from(gpu.most_fuel) / longest) as u32
    }
}

/// Prefix sums of the examples' costs: the steps before each example, and after the last.
pub(super) struct Costs(Vec<u64>);

impl Costs {
    pub fn of(data: &Examples, design: &Design) -> Self {
        let mut sums = vec![0];
        data.examples
            .iter()
            .for_each(|example| sums.push(sums[sums.len() - 1] + steps(data, design, example)));
        Self(sums)
    }

    /// The steps of the first `rounds` rounds. A file's long rows may lie together, but a shuffle spreads them.
    pub fn before(&self, rounds: u32, is_shuffled: bool) -> u64 {
        let (count, rounds) = (self.0.len() as u64 - 1, u64::from(rounds));
        let epoch = self.0[count as usize];
        if is_shuffled {
            rounds * epoch.div_ceil(count)
        } else {
            rounds / count * epoch + self.0[(rounds % count) as usize]
        }
    }

    /// How many rounds from `start` on take at most `work` steps: at least one, and at most `most`.
    pub fn rounds_within(&self, work: u64, start: u32, most: u32, is_shuffled: bool) -> u32 {
        let limit = self.before(start, is_shuffled).saturating_add(work);
        let fits = |rounds: u32| rounds <= most && self.before(start + rounds, is_shuffled) <= limit;
        (0..u32::BITS)
            .rev()
            .fold(0, |found, bit| if fits(found | 1 << bit) { found | 1 << bit } else { found })
            .max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submission_takes_fewer_rounds_where_the_rows_of_a_file_grow_long() {
        let costs = Costs(vec![0, 1, 2, 3, 4, 104, 204]);
        let rounds = |work, start, most| costs.rounds_within(work, start, most, false);
        assert_eq!(
            [rounds(50, 0, 99), rounds(50, 4, 99), rounds(103, 5, 99), rounds(999, 1, 7)],
            [4, 1, 4, 7]
        );
        assert_eq!(costs.rounds_within(70, 0, 99, true), 2);
    }
}
