//! Restricts a linear learner to the features in one piece of data, so that a piece's cost does not grow with the width.

use crate::backend::State;
use crate::backend::cpu::Resident;
use crate::data::Examples;
use crate::learner::{Design, Storage, Tally};

const LEAST_WIDTH: usize = 16;

pub(super) struct Excerpt {
    /// The features in the piece, ascending, and then repeats of the last. `width` is the learner's number of features.
    features: Vec<u32>,
    width: usize,
}

impl Excerpt {
    /// Renumbers the features of `data` compactly, keeping their order, if that saves work and changes no result.
    pub fn take(design: &Design, data: &mut Examples) -> Option<Self> {
        let is_separable = design.storage() == Storage::Weights && !design.rule.state().has_covariances();
        let is_dense = data.rows.first().is_some_and(|row| data.entries_of(row).len() > data.features / 2);
        if !is_separable || is_dense || data.features < LEAST_WIDTH {
            return None;
        }
        // Always include feature 0, since a learner needs at least one feature.
        let met = data.entries.iter().map(|entry| entry.feature).chain([0]);
        let mut features = Vec::new();
        if data.entries.len() < data.features / 8 {
            features.extend(met);
            features.sort_unstable();
            features.dedup();
            for entry in &mut data.entries {
                entry.feature = features.partition_point(|&other| other < entry.feature) as u32;
            }
        } else {
            // With so many entries, a table of every feature is quicker than sorting.
            let mut places = vec![0; data.features];
            met.for_each(|feature| places[feature as usize] = 1);
            features.extend((0..data.features as u32).filter(|&feature| places[feature as usize] == 1));
            if features.len() > data.features / 2 {
                return None;
            }
            features.iter().zip(0..).for_each(|(&feature, place)| places[feature as usize] = place);
            data.entries.iter_mut().for_each(|entry| entry.feature = places[entry.feature as usize]);
        }
        // A GPU compiles a pipeline for each width that it meets, so there must be few of them.
        features.resize(features.len().next_power_of_two().min(data.features), features[features.len() - 1]);
        let width = std::mem::replace(&mut data.features, features.len());
        Some(Self { features, width })
    }

    pub fn of(&self, whole: &State) -> State {
        let part = |words: &[f32]| {
            let mut part = Vec::with_capacity(words.len() / self.width * self.features.len());
            for all in words.chunks(self.width) {
                part.extend(self.features.iter().map(|&at| all[at as usize]));
            }
            part
        };
        State {
            tally: whole.tally,
            weights: part(&whole.weights),
            extra: part(&whole.extra),
            ..State::default()
        }
    }

    /// Like [`Self::of`], for a stream whose words are resident. `outputs` and `sections` give the shape of its state.
    pub fn of_resident(
        &self,
        resident: &Resident,
        stream: usize,
        tally: Tally,
        [outputs, sections]: [usize; 2],
    ) -> State {
        let of_line = |line: usize| self.features.iter().map(move |&at| line * self.width + at as usize);
        let mut weights =
            resident.words_at(stream, &Vec::from_iter((0..outputs * sections).flat_map(of_line)));
        State { tally, extra: weights.split_off(outputs * self.features.len()), weights, ..State::default() }
    }

    /// Writes an advanced `part` back to its state. Without an excerpt, the part is all of the state.
    pub fn restore(excerpt: Option<&Self>, part: State, whole: &mut State) {
        let Some(Self { features, width }) = excerpt else { return *whole = part };
        whole.tally = part.tally;
        for (words, own) in [(&mut whole.weights, part.weights), (&mut whole.extra, part.extra)] {
            for (all, own) in words.chunks_mut(*width).zip(own.chunks(features.len())) {
                // In this order, the last feature's own word replaces those of its repeats.
                features.iter().zip(own).rev().for_each(|(&at, &word)| all[at as usize] = word);
            }
        }
    }
}
