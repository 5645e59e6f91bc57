//! How a job is cut into units, to suit the vectors, the caches and the memory that it may take.

use std::ops::Range;

use super::spread;
use crate::backend::Job;
use crate::backend::cpu::workers::Workers;
use crate::learner::RuleState;

/// Vectors in a full tile: enough independent sums to hide the latency of an addition.
pub(super) const FULL: usize = 8;
pub(super) const HALF: usize = 4;
/// Above this size, a half tile gains more from the first-level cache than a full tile gains from its independent sums.
const MOST_FULL_BYTES: usize = 1 << 16;
/// Limit on the weights of a [`Form::Spread`] unit, which visits most of them in every round.
const MOST_SPREAD_BYTES: usize = 1 << 18;
/// With at most this many streams on each order, a tile would leave most of its lanes idle.
const MOST_SCATTERED: usize = 2;
/// About how many times longer a weight takes under a rule that keeps state for each weight.
const SCALED_EFFORT: f64 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// One stream, in scalar arithmetic.
    Lone,
    /// This many SIMD vectors of streams on one order.
    Tile(usize),
    /// A vector of streams on their own orders, with one score.
    Scattered,
    /// The same with several classes, which share each stream's vectors.
    Classes,
    Spread,
}

impl Form {
    fn lanes(self, vector: usize) -> usize {
        match self {
            Self::Lone => 1,
            Self::Tile(vectors) => vectors * vector,
            Self::Scattered | Self::Classes => vector,
            Self::Spread => spread::VECTORS * vector,
        }
    }
}

pub(super) struct Cutter<'a> {
    pub job: Job<'a>,
    pub workers: Workers<'a>,
    /// Number of lanes in one SIMD vector.
    pub vector: usize,
    pub are_ones: bool,
    /// Rules out the forms for streams on different orders.
    pub only_tiles: bool,
}

impl Cutter<'_> {
    /// Unused lanes store weights too. If memory is too short for that, the job is cut so that every unit is full.
    pub fn cut(&self) -> Vec<(Form, Range<usize>)> {
        let (padded, outputs) = (self.cut_with(true), self.job.data.outputs);
        let lanes = |(form, streams): &(Form, Range<usize>)| match form {
            Form::Scattered => streams.len(),
            Form::Classes => (streams.len() * outputs.next_multiple_of(self.vector)).div_ceil(outputs),
            _ => form.lanes(self.vector),
        };
        let bytes = padded.iter().map(lanes).sum::<usize>() * self.stream_bytes();
        if bytes as u64 <= self.workers.room { padded } else { self.cut_with(false) }
    }

    fn stream_bytes(&self) -> usize {
        self.job.weights() * size_of::<f32>()
    }

    fn cut_with(&self, pads: bool) -> Vec<(Form, Range<usize>)> {
        let streams = self.job.streams;
        let orders = Vec::from_iter(streams.chunk_by(|a, b| a.order == b.order).map(<[_]>::len));
        // Narrow units do less in a cycle, but a wide one keeps only one core busy.
        let a_thread = streams.len().div_ceil(self.workers.threads());
        let mixed = self.for_mixed_orders(orders.len(), a_thread, pads).filter(|_| !self.only_tiles);
        let (mut units, mut start) = (Vec::new(), 0);
        for mut left in if mixed.is_some() { vec![streams.len()] } else { orders } {
            while left > 0 {
                let form = mixed.unwrap_or_else(|| self.for_one_order(left.min(a_thread), pads));
                let count =
                    form.lanes(self.vector).min(if mixed.is_some() { left.min(a_thread) } else { left });
                units.push((form, start..start + count));
                (left, start) = (left - count, start + count);
            }
        }
        units
    }

    /// The form for streams that hardly share their orders, if one is faster than tiles would be.
    fn for_mixed_orders(&self, orders: usize, a_thread: usize, pads: bool) -> Option<Form> {
        let Job { data, design, streams } = self.job;
        if design.problem.candidates || design.rule.state().has_covariances() || design.counts_predictions() {
            return None;
        }
        // Estimated times of one stream's round. The unit is about the time of one entry in scalar arithmetic.
        let entries = data.entries.len() as f64 / f64::from(data.len());
        let (sharing, in_lanes) =
            (streams.len() as f64 / orders as f64, |count: f64| count.min(self.vector as f64));
        let effort = if design.rule.state().words() > 0 { SCALED_EFFORT } else { 1.0 };
        if !design.problem.has_one_score() {
            let (outputs, groups) = (data.outputs as f64, data.outputs.div_ceil(self.vector) as f64);
            let moved = outputs.min(2.0 * sharing);
            let tile = (24.0 + outputs * (4.0 + entries) + effort * moved * entries) / in_lanes(sharing);
            let own = 12.0 + entries * (groups + effort * groups.min(2.0));
            let classes = own + (60.0 + 32.0 * groups + 4.0 * outputs) / in_lanes(a_thread as f64);
            return (pads && classes < tile).then_some(Form::Classes);
        } else if orders < 2 {
            return None;
        }
        let lanes = Form::Spread.lanes(self.vector).min(a_thread) as f64;
        let sweep =
            (40.0 + 0.6 * effort * data.weights() as f64 * (1.0 + f64::from(design.averages))) / lanes;
        let spread = 2.0 + sweep + if self.are_ones { 0.0 } else { 0.4 * entries };
        let scatters = sharing <= MOST_SCATTERED as f64;
        let otherwise = if scatters {
            4.0 + effort * entries
        } else {
            (24.0 + 1.5 * effort * entries) / in_lanes(sharing)
        };
        match pads
            && !design.is_weighted
            && spread < otherwise
            && Form::Spread.lanes(self.vector) * self.stream_bytes() <= MOST_SPREAD_BYTES
        {
            true => Some(Form::Spread),
            false => scatters.then_some(Form::Scattered),
        }
    }

    fn for_one_order(&self, streams: usize, pads: bool) -> Form {
        let widest = match self.job.design.rule.state() {
            // An update visits all of a full Σ, and none of its sums waits for another.
            RuleState::Covariances => 1,
            _ if FULL * self.vector * self.stream_bytes() <= MOST_FULL_BYTES => FULL,
            _ => HALF,
        };
        Form::Tile(widest.min(match (pads, streams.div_ceil(self.vector), streams / self.vector) {
            _ if streams == 1 => return Form::Lone,
            (false, _, 0) => return Form::Lone,
            (true, ..=2, _) | (false, _, ..HALF) => 1,
            (true, ..=5, _) | (false, _, ..FULL) => HALF,
            _ => FULL,
        }))
    }
}
