//! The final state of a sweep's winner, from which it can go on learning without its data.

use super::names::WINNER;
use super::{Stored, pack_learner, unpack_learner};
use crate::backend::{Picks, Window};
use crate::data::Label;
use crate::engine::stream_of;
use crate::error::{Result, input_error};
use crate::experiment::Experiment;
use crate::learner::Storage;
use crate::model::Resumable;
use crate::results::Results;

/// A larger state would be out of proportion to the other results.
const MOST_BYTES: usize = 1 << 27;

/// The best setting after its last round, with its classes numbered from 0.
#[derive(Debug, Clone)]
pub struct Winner {
    experiment: Experiment,
    learnt: Resumable,
}

impl Winner {
    /// The learner that [`Online::after`](crate::Online::after) would give, as bytes for
    /// [`Online::from_bytes`](crate::Online::from_bytes). `None` if its state cannot be widened to so many `columns`.
    pub fn learner(&self, columns: Option<usize>) -> Result<Option<Vec<u8>>> {
        let Self { experiment, learnt } = self;
        let Resumable { mut coding, seen, mut kept, mut state } = learnt.clone();
        let is_array = !matches!(coding.source, crate::data::Source::Libsvm { .. });
        let (before, first) = (&learnt.coding.transform, coding.source.first_index());
        match columns.filter(|_| is_array) {
            Some(columns) if before.indices.last().is_some_and(|&last| last - first >= columns as u64) => {
                return Ok(None);
            }
            Some(columns) => coding.widen(columns, &mut kept),
            None => {}
        }
        let (old, new) = (before.features(), coding.transform.features());
        let place = |at: usize| match before.indices.get(at) {
            _ if old == new => at,
            index => index.map_or(new - 1, |index| (index - first) as usize),
        };
        let design = &experiment.grids(coding.problem, before.indices.len())?[0].design;
        if old != new && design.storage() == Storage::Weights {
            if design.rule.state().has_covariances() {
                return Ok(None);
            }
            (state.weights, state.extra) =
                (spread(&state.weights, [old, new], place), spread(&state.extra, [old, new], place));
        }
        let seen = spread(&seen, [old, new], place);
        pack_learner(experiment, &Resumable { coding, seen, kept, state }).map(Some)
    }
}

/// Widens each run of `old` items to `new`, and moves each item to its `place`.
fn spread<T: Copy + Default>(items: &[T], [old, new]: [usize; 2], place: impl Fn(usize) -> usize) -> Vec<T> {
    let mut wide = vec![T::default(); items.len() / old * new];
    items.iter().enumerate().for_each(|(at, &item)| wide[at / old * new + place(at % old)] = item);
    wide
}

impl Results {
    /// The winner's state, if the run has it and it is not too large.
    pub fn winner(&self) -> Option<Winner> {
        let (sweep, &best, state) =
            (&self.found.sweep, self.found.ranking.first()?, self.best_state.as_ref()?);
        let (grid, examples, rounds) = (sweep.grid_of(best), &sweep.whole.examples, state.tally.rounds);
        let stream = stream_of(sweep, grid, best * sweep.orders());
        // The averaged function of a budgeted learner refers to every row that was ever in its support set.
        let needs_all = grid.design.layout().retires(&stream.maintenance);
        let first =
            if needs_all { 0 } else { rounds.saturating_sub(stream.maintenance.window.saturating_sub(1)) };
        let room = MOST_BYTES.checked_sub(state.sections().map(<[u8]>::len).sum())?;
        let recent = Picks::of_rounds(examples, stream.order, first..rounds, room);
        if examples.problem.candidates || recent.examples.len() < (first..rounds).len() {
            return None;
        }
        let mut state = state.clone().unshared();
        let kept =
            Window::new(std::slice::from_mut(&mut state), rounds, &recent, &Picks::none(examples)).data;
        let mut seen = vec![false; examples.features];
        examples.entries.iter().for_each(|entry| seen[entry.feature as usize] = true);

        let mut coding = sweep.whole.coding.clone();
        let mut experiment = Experiment { learners: vec![grid.learner_of(best)], ..sweep.experiment.clone() };
        let numbers = Vec::from_iter((0..coding.classes.len()).map(|class| Label::Number(class as f64)));
        let class_weight = experiment.data.class_weight.map(|wish| coding.settled(&wish, examples, &numbers));
        (experiment.data.class_weight, experiment.data.positive) = (class_weight.transpose().ok()?, None);
        coding.classes = numbers;
        Some(Winner { experiment, learnt: Resumable { coding, seen, kept, state } })
    }
}

impl Stored {
    /// The winner's state, if the folder has it.
    pub fn winner(&self) -> Result<Option<Winner>> {
        let path = self.path().join(WINNER);
        let read = || {
            let bytes =
                std::fs::read(&path).map_err(|cause| input_error!("cannot be read: {cause}; delete it"))?;
            unpack_learner(&bytes).map(|(experiment, learnt)| Winner { experiment, learnt })
        };
        path.exists().then(read).transpose().map_err(|error| error.at(path.display()))
    }
}
