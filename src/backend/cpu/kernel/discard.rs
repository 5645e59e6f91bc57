//! The budget policies of an expansion: what each records as rounds pass, and which row it discards when over budget.

use super::scan::{Scan, make_room};
use crate::backend::State;
use crate::error::Result;
use crate::learner::Representation;
use crate::learner::budget::{ALLOWANCE, largest_first, random_slot, shrinking};
use crate::math::{LEAST_COEFFICIENT, Lanes, snap, snap_at};

impl<V: Lanes, const N: usize> Scan<'_, '_, V, N> {
    fn label(&self, example: u32) -> f32 {
        self.job.data.examples[example as usize].y
    }

    /// The policy's bookkeeping for every round, done before the round's row may join.
    pub fn observe(&mut self, column: usize) {
        let maintenance = &self.stream.maintenance;
        match self.job.design.representation {
            Representation::Norma | Representation::Silk => scale(self.state, maintenance.retention),
            Representation::Forgetron => {
                let y = self.label(self.sheet.tile.examples[column]);
                self.state.support.slack += ALLOWANCE.keep(y * self.sheet.score(0, column) <= 0.0);
            }
            Representation::TighterBudget => {
                let y = self.label(self.sheet.tile.examples[column]);
                let (place, support) =
                    ((self.state.tally.rounds - 1) % maintenance.window, &mut self.state.support);
                for (row, slot) in support.table.iter_mut().zip(&support.slots) {
                    let value = snap(y * self.sheet.value(slot.example, column));
                    match row.get_mut(place as usize) {
                        Some(old) => *old = value,
                        None => row.push(value),
                    }
                }
            }
            _ => {}
        }
    }

    /// Updates the policy's records for the row that has just joined with coefficient `alpha`.
    pub fn enrol(&mut self, column: usize, alpha: f32) -> Result<()> {
        let (sheet, support) = (&*self.sheet, &mut self.state.support);
        let mut row = Vec::new();
        match self.job.design.representation {
            Representation::Forgetron => {
                for slot in &mut support.slots {
                    slot.statistic = snap(
                        slot.statistic + alpha * self.stream.kernel.plain(sheet.value(slot.example, column)),
                    );
                }
                return Ok(());
            }
            Representation::BudgetPerceptron => {
                make_room(&mut row, support.slots.len())?;
                // Every α is a label.
                for ((other, slot), y) in
                    support.table.iter_mut().zip(&support.slots).zip(&self.state.weights)
                {
                    let value = sheet.value(slot.example, column);
                    other.push(snap(alpha * value));
                    row.push(snap(y * value));
                }
                row.push(0.0);
            }
            Representation::TighterBudget => {
                let (rounds, window) = (self.state.tally.rounds, self.stream.maintenance.window);
                let mut examples = vec![0; rounds.min(window) as usize];
                self.stream.order.fill(rounds.saturating_sub(window), self.job.data.len(), &mut examples);
                examples.rotate_right(if rounds > window { (rounds % window) as usize } else { 0 });
                self.sheet.tile.require(examples.iter().copied());
                make_room(&mut row, examples.len())?;
                row.extend(examples.iter().map(|&at| snap(self.label(at) * self.sheet.value(at, column))));
            }
            _ => return Ok(()),
        }
        self.state.support.table.push(row);
        Ok(())
    }

    /// Removes the row that the policy chooses, and moves the last row into its slot.
    pub fn discard(&mut self) {
        let (representation, victim) = (self.job.design.representation, self.choose_victim());
        let (state, outputs) = (&mut *self.state, self.job.data.outputs);
        if representation == Representation::Forgetron {
            let (alpha, slot) = (state.weights[victim], state.support.slots[victim]);
            let y = self.job.data.examples[slot.example as usize].y;
            let phi = shrinking(alpha.abs(), y * slot.statistic, &mut state.support.slack);
            if phi < 1.0 {
                scale(state, phi);
            }
        }
        let State { weights, extra: totals, support, .. } = state;
        let last = weights.len() - outputs;
        if !totals.is_empty() {
            let retired = &mut support.retired[support.slots[victim].born as usize * outputs..];
            (0..outputs).for_each(|output| retired[output] = totals[2 * (victim * outputs + output)]);
            totals.copy_within(2 * last.., 2 * victim * outputs);
            totals.truncate(2 * last);
        }
        weights.copy_within(last.., victim * outputs);
        weights.truncate(last);
        support.slots.swap_remove(victim);
        if representation.has_table() {
            support.table.swap_remove(victim);
        }
        if representation == Representation::BudgetPerceptron {
            support.table.iter_mut().for_each(|row| _ = row.swap_remove(victim));
        }
    }

    /// The row with the least key; among equals, the oldest.
    ///
    /// The two budget Perceptrons make room before they add a row, so their choice disregards the row that has just joined.
    fn choose_victim(&self) -> usize {
        let State { weights: alphas, support, tally, .. } = &*self.state;
        let rows = support.slots.len() - usize::from(self.job.design.representation.has_table());
        let least = |key: &dyn Fn(usize) -> u32| {
            (0..rows).min_by_key(|&slot| (key(slot), support.slots[slot].born)).unwrap_or(0)
        };
        let token = self.sheet.tile.zero[0].token();
        match self.job.design.representation {
            Representation::Rbp => random_slot(self.stream.order, tally.rounds, tally.support) as usize,
            Representation::Silk => least(&|slot| alphas[slot].abs().to_bits()),
            Representation::BudgetPerceptron => {
                let margins = margins::<V>(token, &alphas[..rows], &support.table);
                least(&|slot| largest_first(margins[slot]))
            }
            Representation::TighterBudget => {
                let margins = margins::<V>(token, &alphas[..rows], &support.table);
                least(&|slot| {
                    let (alpha, pairs) = (alphas[slot], margins.iter().zip(&support.table[slot]));
                    V::vectorize(
                        token,
                        #[inline(always)]
                        || pairs.map(|(margin, value)| u32::from(*margin <= alpha * value)).sum(),
                    )
                })
            }
            _ => least(&|_| 0),
        }
    }
}

fn scale(state: &mut State, factor: f32) {
    state.weights.iter_mut().for_each(|alpha| *alpha = snap_at(*alpha * factor, LEAST_COEFFICIENT));
    state.support.slots.iter_mut().for_each(|slot| slot.statistic = snap(slot.statistic * factor));
}

/// The margin of each column of the table. Summing from scratch leaves no rounding error from removed rows.
fn margins<V: Lanes>(token: V::Token, alphas: &[f32], table: &[Vec<f32>]) -> Vec<f32> {
    let mut sums = vec![0.0; table[0].len()];
    V::vectorize(
        token,
        #[inline(always)]
        || {
            for (alpha, row) in alphas.iter().zip(table) {
                for (sum, value) in sums.iter_mut().zip(row) {
                    *sum += alpha * value;
                }
            }
        },
    );
    sums
}
