//! What a stream has learnt, without what it needed for learning.

use std::collections::BTreeMap;

use super::{Job, Slot, State, Stream, Support};
use crate::learner::{Frequencies, Section, Storage, Tally, triangle};
use crate::math::{LEAST_COEFFICIENT, MOST_INCREMENT, cap, snap, snap_at};

/// A weight vector `[output][feature]`, or an expansion: rows of the training data and their α, `[row][output]`.
/// With `frequencies`, it has no rows, and its weights are `[random feature][output]`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Function {
    pub rows: Vec<u32>,
    pub weights: Vec<f32>,
    pub frequencies: Option<Frequencies>,
}

impl Function {
    /// The final function, or the mean over all rounds if the design averages. This is worked out in f64.
    pub fn of(job: Job, stream: &Stream, state: &State) -> Self {
        let (rounds, outputs) = (f64::from(state.tally.rounds.max(1)), job.data.outputs);
        let mean = |w: f32, total: f32| f64::from(w) - f64::from(total) / rounds;
        let totals =
            if job.design.averages { state.starting_at(job.design.layout(), Section::Average) } else { &[] };
        let frequencies = stream.frequencies(job.design);
        if job.design.storage() == Storage::Weights || frequencies.is_some() {
            let averaged = |(&w, &total): (&f32, &f32)| snap(mean(w, total) as f32);
            let mut weights: Vec<_> = match job.design.averages {
                true => state.weights.iter().zip(totals).map(averaged).collect(),
                false => state.weights.clone(),
            };
            // A stream that stopped in its first round has no weights yet.
            frequencies.inspect(|_| weights.resize(stream.maintenance.budget as usize * outputs, 0.0));
            return Self { rows: Vec::new(), weights, frequencies };
        }
        let mut weights: Vec<_> = state.weights.iter().map(|&w| f64::from(w)).collect();
        if job.design.representation.is_shared() {
            weights.iter_mut().zip(totals).for_each(|(w, &total)| *w = mean(*w as f32, total));
        } else {
            for (w, &[total, excess]) in weights.iter_mut().zip(totals.as_chunks().0) {
                *w = (*w + (f64::from(total) - f64::from(excess))) / rounds;
            }
        }
        if job.design.representation.projects() {
            back_substitute(state.factor(), &mut weights, outputs);
        }
        // A row that joined in several epochs is one row of the function.
        let mut by_row: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
        let mut add = |row: u32, alphas: &mut dyn Iterator<Item = f64>| {
            by_row
                .entry(row)
                .or_insert_with(|| vec![0.0; outputs])
                .iter_mut()
                .zip(alphas)
                .for_each(|(sum, a)| *sum += a);
        };
        for (slot, alphas) in state.slots().iter().zip(weights.chunks(outputs)) {
            add(slot.example, &mut alphas.iter().copied());
        }
        for (born, totals) in (0..).zip(state.support.retired.chunks(outputs)) {
            if totals.iter().any(|&total| total != 0.0) {
                let mut row = [0];
                stream.order.fill(born, job.data.len(), &mut row);
                add(row[0], &mut totals.iter().map(|&total| f64::from(total) / rounds));
            }
        }
        let weights = by_row.values().flatten().map(|&alpha| Self::coefficient(alpha as f32)).collect();
        Self { rows: by_row.into_keys().collect(), weights, frequencies }
    }

    /// Brings an α within the range of the arithmetic.
    pub fn coefficient(alpha: f32) -> f32 {
        snap_at(cap(alpha, MOST_INCREMENT), LEAST_COEFFICIENT)
    }

    /// The state of a stream that evaluates this function, on data where the function's rows start at `first_row`.
    pub fn state(&self, first_row: usize) -> State {
        let slot = |&row: &u32| Slot { example: first_row as u32 + row, born: 0, statistic: 0.0 };
        let support = Support { slots: self.rows.iter().map(slot).collect(), ..Support::default() };
        let tally = Tally {
            support: self.frequencies.map_or(self.rows.len() as u32, |own| 2 * own.count),
            ..Tally::default()
        };
        State { tally, weights: self.weights.clone(), support, ..State::default() }
    }
}

/// α = L⁻ᵀw, in place.
fn back_substitute(factor: &[f32], weights: &mut [f64], outputs: usize) {
    for row in (0..weights.len() / outputs).rev() {
        let (line, (earlier, rest)) = (&factor[triangle(row)..], weights.split_at_mut(row * outputs));
        for (output, alpha) in rest[..outputs].iter_mut().enumerate() {
            *alpha /= f64::from(line[row]);
            let subtract = |(residual, &entry): (&mut f64, &f32)| *residual -= f64::from(entry) * *alpha;
            // Without a stride the loop is vectorised.
            match outputs {
                1 => earlier.iter_mut().zip(line).for_each(subtract),
                _ => earlier.iter_mut().skip(output).step_by(outputs).zip(line).for_each(subtract),
            }
        }
    }
}
