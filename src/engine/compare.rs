//! Runs some streams of a grid on the CPU and the GPU, and counts those that differ in any bit.

use bytemuck::bytes_of;

use super::Scoring;
use super::figures::Scored;
use crate::backend::gpu::{Gpu, Program};
use crate::backend::{Function, Job, Processor, State, Stream};
use crate::backend::{Parameters, PassInfo};
use crate::data::{Examples, Order};
use crate::error::Result;
use crate::experiment::Grid;
use crate::learner::{NO_LIMIT, Parameter, Value};
use crate::math::scramble;

/// Budgets are lowered to this, since a short test stream would never fill a real one.
const SHORT_BUDGET: u32 = 13;

/// A grid on some data.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub grid: &'a Grid,
    pub data: &'a Examples,
    pub held_out: Option<&'a Examples>,
}

impl<'a> Trial<'a> {
    /// Builds the GPU program for `sharing` streams per order.
    pub fn program(self, gpu: &'a Gpu, sharing: usize) -> Result<Program<'a>> {
        let Self { grid, data, held_out } = self;
        let departs = |parameter: Parameter, usual| {
            grid.values(parameter.name()).any(|value: Value| value.number() != Some(usual))
        };
        let parameters = Parameters {
            has_floor: departs(Parameter::Kappa, 0.0),
            has_gamma1: departs(Parameter::Gamma1, 1.0),
        };
        let has_budget = grid.values(Parameter::Budget.name()).any(|value| value.number().is_some());
        let discards = has_budget && (grid.replaces() || !grid.design.representation.projects());
        Program::new(gpu, &PassInfo { data, held_out, design: &grid.design, parameters, discards, sharing })
    }

    /// Samples settings from across the grid: `counts[i]` of them on order `i`, where order 0 is file order.
    pub fn streams(self, counts: &[usize]) -> Vec<Stream> {
        let (grid, all) = (self.grid, self.grid.settings.len());
        let stream = |permutation: u32, count: usize, at: usize| {
            let scattered = if count >= all { at } else { scramble(permutation << 16 | at as u32) as usize };
            let point = grid.point(grid.settings.start + scattered % all);
            let mut stream = Stream::new(&grid.design, &point, Order::new(0, permutation));
            if stream.maintenance.budget != NO_LIMIT {
                stream.maintenance.budget = stream.maintenance.budget.min(SHORT_BUDGET);
            }
            stream
        };
        let all =
            (0..).zip(counts).flat_map(|(order, &count)| (0..count).map(move |at| stream(order, count, at)));
        let mut streams = Vec::from_iter(all);
        if grid.design.representation.is_shared() {
            streams.sort_by_key(Stream::dictionary);
        }
        streams
    }

    pub fn differing(
        self,
        processors: [&dyn Processor; 2],
        streams: &[Stream],
        rounds: u32,
    ) -> Result<usize> {
        let (a, b) = (self.run(processors[0], streams, rounds)?, self.run(processors[1], streams, rounds)?);
        let is_same = |a: &Trace, b: &Trace| {
            a.early.has_same_bits(&b.early)
                && a.last.has_same_bits(&b.last)
                && bytes_of(&a.scored.tally) == bytes_of(&b.scored.tally)
                && a.scored.predictions == b.scored.predictions
        };
        Ok(streams.len() - a.iter().zip(&b).filter(|(a, b)| is_same(a, b)).count())
    }

    fn run(self, processor: &dyn Processor, streams: &[Stream], rounds: u32) -> Result<Vec<Trace>> {
        let job = Job { data: self.data, design: &self.grid.design, streams };
        let mut batch = processor.load(job, None)?;
        batch.advance(rounds.div_ceil(16))?;
        let early = batch.states(streams.len())?;
        batch.advance(rounds)?;
        let (last, mut scored) = (batch.states(streams.len())?, vec![Scored::default(); streams.len()]);
        if let Some(held_out) = self.held_out {
            let scoring = Scoring::new(held_out, job.design.has_kernel().then_some(job.data))
                .after(job.design)
                .at_most(rounds);
            let function = |(stream, state)| Function::of(job, stream, state);
            scored = match scoring.in_place(processor, &mut *batch, streams)? {
                Some(scored) => scored,
                None => scoring.of(
                    processor,
                    streams,
                    &streams.iter().zip(&last).map(function).collect::<Vec<_>>(),
                )?,
            };
        }
        Ok(early
            .into_iter()
            .zip(last)
            .zip(scored)
            .map(|((early, last), scored)| Trace { early, last, scored })
            .collect())
    }
}

struct Trace {
    /// An early state is compared too, since later updates may hide a difference, such as the sign of a zero.
    early: State,
    last: State,
    scored: Scored,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Batch;
    use crate::backend::cpu::Cpu;
    use crate::data::{Problem, synthetic};
    use crate::experiment::{Experiment, Learner};

    /// A CPU backend that changes one stream's setting by one ulp.
    struct Skewed(Cpu);

    impl Processor for Skewed {
        fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
            let mut streams = job.streams.to_vec();
            streams[1].setting.gamma1 = streams[1].setting.gamma1.next_up();
            self.0.load(Job { streams: streams.leak(), ..job }, saved)
        }
    }

    #[test]
    fn one_ulp_in_one_stream_is_a_difference() {
        let cpu = || Cpu::new(None, Some(1)).unwrap();
        let experiment = Experiment::new([Learner::new("pa").with("gamma1", [0.5, 1.0])]);
        let (grid, data) = (
            &experiment.grids(Problem::ALL[0], 1).unwrap()[0],
            &synthetic::examples(Problem::ALL[0], 67).unwrap(),
        );
        let trial = Trial { grid, data, held_out: Some(data) };
        let streams = trial.streams(&[2; 3]);
        assert_eq!(trial.differing([&cpu(), &cpu()], &streams, 134), Ok(0));
        assert_eq!(trial.differing([&cpu(), &Skewed(cpu())], &streams, 134), Ok(1));
    }
}
