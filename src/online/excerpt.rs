//! The features that one piece of data has, so that a piece costs no more for a linear learner's being wide.

use crate::backend::State;
use crate::data::Examples;
use crate::learner::{Design, Storage};

pub(super) struct Excerpt {
    /// Ascending, and all that the learner has.
    features: Vec<u32>,
    width: usize,
}

impl Excerpt {
    /// Numbers the features of `data` anew, in the same order, where that saves work and changes no bit.
    pub fn take(design: &Design, data: &mut Examples) -> Option<Self> {
        let is_separable = design.storage() == Storage::Weights && !design.rule.state().has_covariances();
        if !is_separable || !(1..data.features / 8).contains(&data.entries.len().max(1)) {
            return None;
        }
        // A learner has at least one feature.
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
