//! Restricts a linear learner to the features in one piece of data, so that a piece's cost does not grow with the width.

use crate::backend::State;
use crate::data::Examples;
use crate::learner::{Design, Storage};

const LEAST_WIDTH: usize = 16;

pub(super) struct Excerpt {
    /// The features in the piece, ascending. `width` is the learner's total number of features.
    features: Vec<u32>,
    width: usize,
}

impl Excerpt {
    /// Renumbers the features of `data` compactly, keeping their order, if that saves work and changes no result.
    pub fn take(design: &Design, data: &mut Examples) -> Option<Self> {
        let is_separable = design.storage() == Storage::Weights && !design.rule.state().has_covariances();
        if !is_separable || data.features < LEAST_WIDTH {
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

    pub fn put_back(&self, part: State, whole: &mut State) {
        whole.tally = part.tally;
        for (words, own) in [(&mut whole.weights, part.weights), (&mut whole.extra, part.extra)] {
            for (all, own) in words.chunks_mut(self.width).zip(own.chunks(self.features.len())) {
                self.features.iter().zip(own).for_each(|(&at, &word)| all[at as usize] = word);
            }
        }
    }
}
