//! Everything that a stream needs to resume, in one form for every backend.

use std::hash::Hasher;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use fearless_simd::Level;
use twox_hash::XxHash3_64;

use super::{Job, Stream};
use crate::data::Examples;
use crate::learner::{Section, StateLayout, Tally, triangle};

#[derive(Debug, Clone, Default)]
pub(crate) struct State {
    pub tally: Tally,
    /// A weight vector `[output][feature]`, or for a kernel learner its α or w, `[slot][output]`.
    pub weights: Vec<f32>,
    /// The [`Section`]s that follow the weights, one after another.
    pub extra: Vec<f32>,
    pub support: Support,
    /// A support set shared with other streams, used instead of `support`. A stopped stream uses only its first rows.
    pub dictionary: Option<Arc<Support>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Support {
    pub slots: Vec<Slot>,
    /// A projection's Cholesky factor, row by row up to the diagonal.
    pub factor: Vec<f32>,
    /// Each row's carried kernel values times labels: against the other rows for the Budget Perceptron, and against
    /// the window's rounds, each at its number modulo the window, for the Tighter Budget Perceptron.
    pub table: Vec<Vec<f32>>,
    /// For the averaged function under a budget: Σα of the rows that left, `[round of birth][output]`.
    pub retired: Vec<f32>,
    /// The Forgetron's 15M/32 − Q.
    pub slack: f32,
}

/// A row of the support set.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub example: u32,
    /// The round in which the row joined, from 0.
    pub born: u32,
    /// Guides removal from a full set: a projection's usage, or the Forgetron's score of this row from it and younger rows.
    pub statistic: f32,
}

impl State {
    /// The state of a linear learner, from all its [`Job::weights`] words.
    pub(super) fn linear(job: Job, tally: Tally, mut weights: Vec<f32>) -> Self {
        Self { tally, extra: weights.split_off(job.data.weights()), weights, ..Self::default() }
    }

    /// The words from the start of a section on.
    pub fn starting_at(&self, layout: StateLayout, section: Section) -> &[f32] {
        &self.extra[(layout.place(section) - 1) * self.weights.len()..]
    }

    fn held(&self) -> &Support {
        self.dictionary.as_deref().unwrap_or(&self.support)
    }

    /// The rows of the stream's support set, whether private or shared.
    pub fn slots(&self) -> &[Slot] {
        let slots = &self.held().slots;
        &slots[..slots.len().min(self.tally.support as usize)]
    }

    pub fn factor(&self) -> &[f32] {
        let factor = &self.held().factor;
        &factor[..factor.len().min(triangle(self.tally.support as usize))]
    }

    /// A copy of the dictionary rows that this stream has reached.
    pub fn basis(&self) -> Support {
        Support { slots: self.slots().into(), factor: self.factor().into(), ..Support::default() }
    }

    /// The same state, with a support set of its own.
    pub fn unshared(self) -> Self {
        match self.dictionary {
            Some(_) => Self { support: self.basis(), dictionary: None, ..self },
            None => self,
        }
    }

    /// A hash of every bit of the function. Stored results contain the hash, so its definition must not change.
    pub fn hash(&self, data: &Examples) -> u64 {
        if self.slots().is_empty() {
            return XxHash3_64::oneshot(cast_slice(&self.weights));
        }
        let (mut hasher, mut words) = (XxHash3_64::new(), Vec::new());
        hasher.write(cast_slice(&self.weights));
        for slot in self.slots() {
            let entries = data.entries_of(&data.rows[slot.example as usize]);
            words.clear();
            words.push(entries.len() as u32);
            words.extend(entries.iter().flat_map(|entry| [entry.feature, entry.value.to_bits()]));
            hasher.write(cast_slice(&words));
        }
        hasher.finish()
    }

    pub fn norm(&self) -> f64 {
        fearless_simd::dispatch!(Level::new(), _ => self.sum_of_squares()).sqrt()
    }

    #[inline(always)]
    fn sum_of_squares(&self) -> f64 {
        // Eight independent partial sums, added in the same order on every machine.
        let mut sums = [0.0; 8];
        let (runs, rest) = self.weights.as_chunks::<8>();
        for run in runs {
            for at in 0..8 {
                sums[at] += f64::from(run[at]) * f64::from(run[at]);
            }
        }
        sums.iter_mut().zip(rest).for_each(|(sum, &w)| *sum += f64::from(w) * f64::from(w));
        sums.iter().sum()
    }

    /// Every part, as bytes.
    pub fn sections(&self) -> impl Iterator<Item = &[u8]> {
        let Support { table, retired, slack, .. } = &self.support;
        [
            bytes_of(&self.tally),
            cast_slice(&self.weights),
            cast_slice(self.slots()),
            cast_slice(self.factor()),
            bytes_of(slack),
        ]
        .into_iter()
        .chain([&self.extra, retired].into_iter().chain(table).map(|values| cast_slice(values)))
    }

    /// Whether a state from a file has the shape that a stream of the job would have after `rounds`.
    pub fn fits(&self, job: Job, stream: &Stream, rounds: u32) -> bool {
        let (Support { slots, factor, table, retired, .. }, tally) = (self.held(), &self.tally);
        let (slots, factor) = match job.design.representation.is_shared() {
            true => (self.slots(), self.factor()),
            false if self.dictionary.is_some() => return false,
            false => (&slots[..], &factor[..]),
        };
        let layout = job.design.layout();
        let sizes = layout.sizes(job.data, layout.extent(&stream.maintenance, tally));
        tally.is_sound()
            && if tally.running() { tally.rounds == rounds } else { tally.rounds <= rounds }
            && slots.len() == layout.slots(tally.support as usize)
            && tally.support <= if layout.grows() { stream.maintenance.most_support() } else { 0 }
            && slots.iter().all(|slot| slot.example < job.data.len() && slot.born < tally.rounds)
            && [self.weights.len(), self.extra.len(), factor.len(), retired.len(), table.len()]
                == [sizes.weights, sizes.extra, sizes.factor, sizes.retired, sizes.table_rows]
            && table.iter().all(|row| row.len() == sizes.table_width)
    }

    pub fn has_same_bits(&self, other: &Self) -> bool {
        self.sections().eq(other.sections())
    }
}
