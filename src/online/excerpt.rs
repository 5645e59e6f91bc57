//! Restricts a linear learner to the features in one piece of data, so that a piece's cost does not grow with the width.

use crate::backend::State;
use crate::data::Examples;
use crate::learner::{Design, Storage};

pub(super) struct Excerpt {
    /// The features in the piece, ascending. `width` is the learner's total number of features.
    features: Vec<u32>,
    width: usize,
}

impl Excerpt {
    /// Renumbers the features of `data` compactly, keeping their order, if that saves work and changes no result.
    pub fn take(design: &Design, data: &mut Examples) -> Option<Self> {
        let is_separable = design.storage() == Storage::Weights && !design.rule.state().has_covariances();
        if !is_separable || !(1..data.features / 8).contains(&data.entries.len().max(1)) {
            return None;
        }
        // Always include feature 0, since a learner needs at least one feature.
        let mut features = Vec::from_iter(data.entries.iter().map(|entry| entry.feature).chain([0]));
        features.sort_unstable();
        features.dedup();
        for entry in &mut data.entries {
            entry.feature = features.partition_point(|&other| other < entry.feature) as u32;
        }
        let width = std::mem::replace(&mut data.features, features.len());
        Some(Self { features, width })
    }

    fn places(&self, words: usize) -> impl Iterator<Item = usize> {
        (0..words)
            .step_by(self.width)
            .flat_map(|first| self.features.iter().map(move |&at| first + at as usize))
    }

    pub fn of(&self, whole: &State) -> State {
        let part = |words: &[f32]| self.places(words.len()).map(|at| words[at]).collect();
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
            self.places(words.len()).zip(own).for_each(|(at, word)| words[at] = word);
        }
    }
}
