//! Windows of rows: how streams run on data that a backend cannot have all at once, because it is too large for a GPU's
//! buffer or has not arrived yet.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Job, Processor, State, Stream, Support};
use crate::data::{Example, Examples, Order};
use crate::error::Result;
use crate::learner::Design;

/// Indices of some examples of a data set, in the order of the rounds that use them.
pub(crate) struct Picks<'a> {
    pub source: &'a Examples,
    pub examples: Vec<u32>,
}

impl<'a> Picks<'a> {
    /// The examples of the earliest `rounds`: as many as fit in `most_bytes`, and at least one if there is a round.
    pub fn of_rounds(source: &'a Examples, order: Order, rounds: Range<u32>, most_bytes: usize) -> Self {
        let mut examples = vec![0; rounds.len().min(1 + most_bytes / size_of::<Example>())];
        order.fill(rounds.start, source.len().max(1), &mut examples);
        let mut bytes = 0;
        let fitting = examples.iter().take_while(|&&example| {
            bytes += source.bytes_of_number(example);
            bytes <= most_bytes
        });
        examples.truncate(fitting.count().max(1));
        Self { source, examples }
    }

    pub fn all(source: &'a Examples) -> Self {
        Self { source, examples: (0..source.len()).collect() }
    }

    pub fn none(source: &'a Examples) -> Self {
        Self { source, examples: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        self.examples.iter().map(|&example| self.source.bytes_of_number(example)).sum()
    }

    fn each(&self) -> impl Iterator<Item = (&'a Examples, u32)> {
        self.examples.iter().map(|&example| (self.source, example))
    }
}

/// A small data set with every row that some streams on one order need for their next rounds.
///
/// A stream in file order meets example t modulo the number of examples in round t. The window puts each round's example in
/// that place, and the support rows in the gap. So a backend runs a window as it runs any data in file order.
pub(crate) struct Window {
    pub data: Examples,
    pub rounds: Range<u32>,
    /// The index of each example in its source data set.
    origins: Vec<u32>,
}

/// The support rows of some states, each once.
pub(super) fn support_rows(states: &[State]) -> Vec<u32> {
    let mut seen = std::collections::HashSet::new();
    states.iter().flat_map(State::slots).map(|slot| slot.example).filter(|&row| seen.insert(row)).collect()
}

impl Window {
    /// A window for the rounds from `start` on, whose examples are `next`. `recent` holds the preceding rounds' examples,
    /// as far back as a learner looks. The states' support rows come from the source of `recent`, and are renumbered.
    pub fn new(states: &mut [State], start: u32, recent: &Picks, next: &Picks) -> Self {
        let support = Picks { source: recent.source, examples: support_rows(states) };
        let mut all = Vec::from_iter(recent.each().chain(next.each()).chain(support.each()));
        let (count, first_support) = (all.len(), all.len() - support.examples.len());
        let shift = (start as usize - recent.examples.len()) % count.max(1);
        all.rotate_right(shift);
        let places = (first_support..).map(|place| ((place + shift) % count) as u32);
        let places: HashMap<_, _> = support.examples.iter().copied().zip(places).collect();
        // A dictionary may have later rows that none of these streams has reached. They are never read.
        renumber(states, |row| places.get(&row).copied().unwrap_or(0));
        let mut data = next.source.empty_like();
        all.iter().for_each(|&(source, example)| data.push_number(source, example));
        let origins = all.into_iter().map(|(_, example)| example).collect();
        Self { data, rounds: start..start + next.examples.len() as u32, origins }
    }

    /// Advances `states` through the window, `stride` rounds at a time. `after_stride` is given the round reached, and can
    /// stop the run with an error.
    pub fn run(
        &self,
        processor: &dyn Processor,
        design: &Design,
        streams: &[Stream],
        states: &[State],
        stride: u32,
        mut after_stride: impl FnMut(u32) -> Result<()>,
    ) -> Result<Vec<State>> {
        let streams =
            Vec::from_iter(streams.iter().map(|&own| Stream { order: own.order.unshuffled(), ..own }));
        let mut batch = processor.load(Job { data: &self.data, design, streams: &streams }, Some(states))?;
        for start in self.rounds.clone().step_by(stride as usize) {
            let until = self.rounds.end.min(start.saturating_add(stride));
            batch.advance(until)?;
            after_stride(until)?;
        }
        batch.states(states.len())
    }

    /// Renumbers the support rows back to their indices in the data set that the whole window came from.
    pub fn restore_numbers(&self, states: &mut [State]) {
        renumber(states, |row| self.origins[row as usize]);
    }
}

/// Renumbers the support rows, and keeps dictionaries shared.
fn renumber(states: &mut [State], number: impl Fn(u32) -> u32) {
    let renumber =
        |support: &mut Support| support.slots.iter_mut().for_each(|slot| slot.example = number(slot.example));
    let address = |state: &State| state.dictionary.as_ref().map(Arc::as_ptr);
    for sharing in states.chunk_by_mut(|a, b| address(a) == address(b)) {
        let mut dictionary = sharing[0].dictionary.clone();
        dictionary.iter_mut().map(Arc::make_mut).for_each(renumber);
        for state in sharing {
            renumber(&mut state.support);
            state.dictionary.clone_from(&dictionary);
        }
    }
}
