//! Scores finished functions on held-out examples, on the backend that learnt them.

use std::borrow::Cow;

use crate::backend::{Batch, Function, Job, Processor, State, Stream};
use crate::data::{Examples, HeldOut, Order, Task};
use crate::error::Result;
use crate::learner::{Design, Kernel, Maintenance, Setting, Tally};

/// Examples to score, followed by the rows that an expansion is made of.
pub(crate) struct Scoring<'a> {
    data: Cow<'a, Examples>,
    design: Design,
    first_support_row: usize,
    rounds: u32,
}

impl<'a> Scoring<'a> {
    /// Functions with a kernel have `support` rows.
    pub fn new(examples: &'a Examples, support: Option<&Examples>) -> Self {
        let mut data = Cow::Borrowed(examples);
        support.inspect(|support| support.rows.iter().for_each(|row| data.to_mut().copy_row(support, row)));
        let design = Design::evaluating(examples.problem, support.is_some());
        Self { data, design, first_support_row: examples.rows.len(), rounds: examples.len() }
    }

    /// For the functions that a design learns from `training`.
    pub fn after(design: &Design, training: &Examples, examples: &'a Examples) -> Self {
        Self::new(examples, design.has_kernel().then_some(training))
    }

    /// Scores only the first examples.
    pub fn at_most(self, rounds: u32) -> Self {
        Self { rounds: self.rounds.min(rounds), ..self }
    }

    pub fn stream(setting: Setting, kernel: Kernel) -> Stream {
        Stream { setting, kernel, maintenance: Maintenance::unlimited(), order: Order::new(0, 0) }
    }

    pub fn job<'j>(&'j self, streams: &'j [Stream]) -> Job<'j> {
        Job { data: &self.data, design: &self.design, streams }
    }

    pub fn state(&self, function: &Function) -> State {
        function.state(self.first_support_row)
    }

    /// The tallies of a batch's functions, if its backend can score them where they lie.
    pub fn in_place(&self, batch: &mut dyn Batch, learnt: &[Stream]) -> Result<Option<Vec<Tally>>> {
        let streams = Self::evaluators(learnt);
        batch.evaluator(self.job(&streams))?.map(|batch| self.finish(batch)).transpose()
    }

    /// The tallies of functions that the host has.
    pub fn of(
        &self,
        processor: &dyn Processor,
        learnt: &[Stream],
        functions: &[Function],
    ) -> Result<Vec<Tally>> {
        if self.rounds == 0 {
            return Ok(vec![Tally::default(); learnt.len()]);
        }
        let streams = Self::evaluators(learnt);
        let states: Vec<_> = functions.iter().map(|function| self.state(function)).collect();
        let batch = processor.load(self.job(&streams), Some(&states))?;
        drop(states);
        self.finish(batch)
    }

    fn evaluators(learnt: &[Stream]) -> Vec<Stream> {
        learnt.iter().map(|learnt| Self::stream(learnt.setting, learnt.kernel)).collect()
    }

    fn finish(&self, mut batch: Box<dyn Batch + '_>) -> Result<Vec<Tally>> {
        batch.advance(self.rounds)?;
        batch.tallies()
    }

    /// The task's ranking metric for each tally. There is none where a score left the range of the arithmetic.
    pub fn errors(&self, held_out: &HeldOut, tallies: &[Tally]) -> Vec<Option<f64>> {
        let (strangers, dearest) =
            (held_out.strangers as f64, self.data.costs.iter().fold(0.0, |most, cost| cost.rho.max(most)));
        let error = |tally: &Tally| match self.design.problem.task {
            Task::Regression => tally.error.value() / f64::from(tally.rounds),
            Task::CostSensitive => tally.error.value() + strangers * f64::from(dearest),
            _ => (f64::from(tally.mistakes) + strangers) / (f64::from(tally.rounds) + strangers),
        };
        tallies.iter().map(|tally| tally.running().then(|| error(tally))).collect()
    }
}
