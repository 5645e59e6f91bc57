//! Kernel streams on data that exceeds a binding. The device gets a window of rounds at a time, with a copy of the
//! support rows, and the host holds the states in between.

use std::ops::Range;

use crate::backend::gpu::Program;
use crate::backend::window::support_rows;
use crate::backend::{Batch, Job, Picks, Receive, SMALLER_SUPPORT, State, Window, rounds_reached};
use crate::error::Result;
use crate::learner::Tally;

pub(in crate::backend::gpu) struct WindowedBatch<'a> {
    program: &'a Program<'a>,
    job: Job<'a>,
    states: Vec<State>,
}

/// The next window for streams of one order, if one of `most_bytes` has room for their support rows and a round.
fn next_window(job: Job, states: &mut [State], rounds: Range<u32>, most_bytes: usize) -> Option<Window> {
    let support_bytes = Picks { source: job.data, examples: support_rows(states) }.bytes();
    if states.len() > 1 && 2 * support_bytes > most_bytes {
        return None;
    }
    let (order, start) = (job.streams[0].order, rounds.start);
    let looks_back = job.streams.iter().map(|stream| stream.maintenance.window - 1).max().unwrap_or(0);
    let recent = Picks::of_rounds(job.data, order, start.saturating_sub(looks_back)..start, usize::MAX);
    let room = most_bytes.checked_sub(support_bytes + recent.bytes())?;
    let next = Picks::of_rounds(job.data, order, rounds, room);
    (next.bytes() <= room).then(|| Window::new(states, start, &recent, &next))
}

impl<'a> WindowedBatch<'a> {
    pub fn new(program: &'a Program, job: Job<'a>, saved: Option<&[State]>) -> Self {
        let states = saved.map_or_else(|| vec![State::default(); job.streams.len()], Vec::from);
        Self { program, job, states }
    }

    /// Advances some adjacent streams of one order. If their support rows do not fit together, each half goes alone.
    fn advance_some(&mut self, some: Range<usize>, until: u32) -> Result<()> {
        let (gpu, job) = (self.program.gpu, Job { streams: &self.job.streams[some.clone()], ..self.job });
        loop {
            let states = &mut self.states[some.clone()];
            let start = rounds_reached(states);
            if start >= until || !states.iter().any(|state| state.tally.running()) {
                return Ok(());
            }
            let Some(window) = next_window(job, states, start..until, gpu.binding_bytes as usize) else {
                break;
            };
            let mut advanced =
                window.run(self.program, job.design, job.streams, states, u32::MAX, |_| Ok(()))?;
            window.restore_numbers(&mut advanced);
            states.swap_with_slice(&mut advanced);
        }
        if some.len() == 1 {
            return Err(gpu.fail(format!(
                "the rows that a stream needs at once exceed a buffer, which holds {} bytes; {SMALLER_SUPPORT}",
                gpu.binding_bytes
            )));
        }
        let middle = some.start.midpoint(some.end);
        self.advance_some(some.start..middle, until)?;
        self.advance_some(middle..some.end, until)
    }
}

impl Batch for WindowedBatch<'_> {
    fn advance(&mut self, until: u32) -> Result<()> {
        let mut first = 0;
        for streams in self.job.streams.chunk_by(|a, b| a.order == b.order) {
            self.advance_some(first..first + streams.len(), until)?;
            first += streams.len();
        }
        Ok(())
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        Ok(self.states.iter().map(|state| state.tally).collect())
    }

    fn bytes(&self) -> u64 {
        let sharing =
            self.states.chunk_by(|a, b| a.dictionary.is_some() && a.factor().as_ptr() == b.factor().as_ptr());
        let weights = |state: &State| size_of::<f32>() * (state.weights.len() + state.extra.len());
        let of_group = |states: &[State]| {
            states[0].sections().map(<[u8]>::len).sum::<usize>()
                + states[1..].iter().map(weights).sum::<usize>()
        };
        sharing.map(of_group).sum::<usize>() as u64
    }

    fn read(&mut self, receive: &Receive) -> Result<()> {
        self.states.iter().cloned().enumerate().for_each(|(at, state)| receive(at, state));
        Ok(())
    }
}
