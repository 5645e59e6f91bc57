//! Removes a row from a projection, and projects its share of the function onto the rest, in O(B²).

use crate::backend::State;
use crate::learner::projection::{Rotation, coordinate, worth};
use crate::learner::triangle;

pub(super) fn remove_least_worth(state: &mut State, outputs: usize) {
    if !state.extra.is_empty() {
        retire_totals(state, outputs);
    }
    let slots = &state.support.slots;
    let of_output =
        |output| shares(&state.support.factor, state.weights.iter().skip(output).step_by(outputs));
    let shares: Vec<_> = (0..outputs).map(of_output).collect();
    let key = |slot: usize| worth(slots[slot].statistic, shares.iter().map(|shares| shares[slot])).to_bits();
    // Rows are in the order in which they joined, so the first among equals is the oldest.
    let victim = (0..slots.len()).min_by_key(|&slot| key(slot)).unwrap_or(0);
    rotate_out(state, outputs, victim);

    let State { weights, support, .. } = state;
    for row in victim + 1..support.slots.len() {
        support.factor.copy_within(triangle(row)..triangle(row) + row, triangle(row - 1));
    }
    support.slots.remove(victim);
    support.factor.truncate(triangle(support.slots.len()));
    weights.truncate(weights.len() - outputs);
}

/// αᵢ Lᵢᵢ, from α = L⁻ᵀw by back-substitution.
fn shares<'w>(factor: &[f32], w: impl Iterator<Item = &'w f32>) -> Vec<f32> {
    let mut residuals: Vec<_> = w.copied().collect();
    for row in (0..residuals.len()).rev() {
        let line = &factor[triangle(row)..][..=row];
        let alpha = coordinate(residuals[row], line[row]);
        residuals[..row].iter_mut().zip(line).for_each(|(residual, entry)| *residual -= entry * alpha);
    }
    residuals
}

/// The totals for the averaged function are in a basis that is about to shrink, so they move to `retired` as Σα.
fn retire_totals(State { extra: totals, support, .. }: &mut State, outputs: usize) {
    for output in 0..outputs {
        let shares = shares(&support.factor, totals.iter().skip(2 * output).step_by(2 * outputs));
        for (row, (share, slot)) in shares.into_iter().zip(&support.slots).enumerate() {
            support.retired[slot.born as usize * outputs + output] +=
                coordinate(share, support.factor[triangle(row) + row]);
        }
    }
    totals.truncate(totals.len() - 2 * outputs);
    totals.fill(0.0);
}

/// Without the victim's row, each later row of L is one entry too long. Rotations of the basis, applied to w too,
/// clear those entries, and leave in w's last entry the part of the function that is lost.
fn rotate_out(state: &mut State, outputs: usize, victim: usize) {
    let (factor, rows) = (&mut state.support.factor, state.support.slots.len());
    for pivot in victim + 1..rows {
        let mut at = triangle(pivot) + pivot - 1;
        let (rotation, length) = Rotation::clearing(factor[at], factor[at + 1]);
        factor[at] = length;
        for row in pivot + 1..rows {
            at += row;
            (factor[at], factor[at + 1]) = rotation.apply(factor[at], factor[at + 1]);
        }
        for at in (pivot - 1) * outputs..pivot * outputs {
            let w = &mut state.weights;
            (w[at], w[at + outputs]) = rotation.apply(w[at], w[at + outputs]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::backend::cpu::Cpu;
    use crate::backend::{Job, Processor, Stream};
    use crate::data::{Dataset, Labels, Order};
    use crate::experiment::{Experiment, Learner, Sweep};
    use crate::learner::triangle;
    use crate::math::scramble;

    #[test]
    fn after_a_million_swaps_the_factor_is_still_that_of_the_kernel_matrix() {
        // Points that circle the origin, with labels that no function fits.
        let point =
            |at: u32| [0, 1].map(|axis| (axis, 9.0 * (0.15 * f64::from(at) + 1.5 * axis as f64 + 0.1).sin()));
        let labels = Labels::numbers((0..5000).map(|at| scramble(at) % 2));
        let data = Dataset::from_sparse((0..5000).map(point), labels).unwrap();
        let learner = Learner::new("pa1").with("gamma", 0.1).with("eta", 0.0).with("budget", 16.0);
        let sweep = Sweep::new(&Experiment::new([learner.with("when_full", "replace")]), &data).unwrap();
        let (data, grid, cpu) = (&sweep.whole.examples, &sweep.grids[0], Cpu::new(None, Some(1)).unwrap());
        let streams = [Stream::new(&grid.design, &grid.point(0), Order::new(0, 0))];
        let mut batch = cpu.load(Job { data, design: &grid.design, streams: &streams }, None).unwrap();

        // Each row that joined during the last stretch of rounds has replaced another row.
        let (mut swaps, mut rounds) = (0, 0);
        while swaps < 1_000_000 + 16 {
            batch.advance(rounds + 32).unwrap();
            let state = batch.states(1).unwrap().remove(0);
            assert!(state.tally.running() && state.norm() < 100.0 && rounds < 5_000_000);
            swaps += state.support.slots.iter().filter(|slot| slot.born >= rounds).count();
            rounds += 32;
        }
        let support = batch.states(1).unwrap().remove(0).support;
        let row = |at: usize| data.entries_of(&data.rows[support.slots[at].example as usize]);
        for (i, j) in (0..16).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let distance: f32 = row(i).iter().zip(row(j)).map(|(a, b)| (a.value - b.value).powi(2)).sum();
            let product: f32 =
                (0..=j).map(|k| support.factor[triangle(i) + k] * support.factor[triangle(j) + k]).sum();
            assert!((product - (-0.1 * distance).exp()).abs() < 1e-5, "entry {i}, {j}");
        }
    }
}
