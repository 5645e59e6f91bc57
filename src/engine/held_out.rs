//! Scores finished functions on held-out examples, on the backend that learnt them.

use std::borrow::Cow;

use crate::backend::{Function, Job, Processor, State, Stream};
use crate::data::{Examples, HeldOut, Order, Task};
use crate::error::Result;
use crate::learner::{Design, Keeping, Kernel, Setting, Tally};

/// Examples to score, followed by the rows that an expansion is made of.
pub(crate) struct Scoring<'a> {
    data: Cow<'a, Examples>,
    design: Design,
    first_support_row: usize,
}

impl<'a> Scoring<'a> {
    /// Functions with a kernel have `support` rows.
    pub fn new(examples: &'a Examples, support: Option<&Examples>) -> Self {
        let mut data = Cow::Borrowed(examples);
        support.inspect(|support| support.rows.iter().for_each(|row| data.to_mut().copy_row(support, row)));
        let design = Design::still(examples.problem, support.is_some());
        Self { data, design, first_support_row: examples.rows.len() }
    }

    /// For the functions that a design learns from `training`.
    pub fn after(design: &Design, training: &Examples, examples: &'a Examples) -> Self {
        Self::new(examples, design.memory.has_kernel().then_some(training))
    }

    pub fn stream(setting: Setting, kernel: Kernel) -> Stream {
        Stream { setting, kernel, keeping: Keeping::unlimited(), order: Order::new(0, 0) }
    }

    pub fn job<'j>(&'j self, streams: &'j [Stream]) -> Job<'j> {
        Job { data: &self.data, design: &self.design, streams }
    }

    pub fn state(&self, function: &Function) -> State {
        function.still(self.first_support_row)
    }

    /// The task's ranking metric for each function. There is none where a score left the range of the arithmetic.
    pub fn errors(
        &self,
        processor: &dyn Processor,
        held_out: &HeldOut,
        streams: &[Stream],
        functions: &[Function],
    ) -> Result<Vec<Option<f64>>> {
        let mut tallies = vec![Tally::default(); streams.len()];
        if self.data.len() > 0 {
            let streams: Vec<_> =
                streams.iter().map(|learnt| Self::stream(learnt.setting, learnt.kernel)).collect();
            let states: Vec<_> = functions.iter().map(|function| self.state(function)).collect();
            let mut batch = processor.load(self.job(&streams), Some(&states))?;
            drop(states);
            batch.advance(self.data.len())?;
            tallies = batch.tallies()?;
        }
        let (strangers, dearest) =
            (held_out.strangers as f64, self.data.costs.iter().fold(0.0, |most, cost| cost.rho.max(most)));
        let error = |tally: &Tally| match self.design.problem.task {
            Task::Regression => tally.error.value() / f64::from(tally.rounds),
            Task::CostSensitive => tally.error.value() + strangers * f64::from(dearest),
            _ => (f64::from(tally.mistakes) + strangers) / (f64::from(tally.rounds) + strangers),
        };
        Ok(tallies.iter().map(|tally| tally.running().then(|| error(tally))).collect())
    }
}
