//! Kernel streams on data that exceeds a binding. The device gets a window of rounds at a time, with a copy of the
//! support rows, and the host holds the states in between.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::batch::KernelBatch;
use super::stages::KernelFit;
use crate::backend::gpu::Gpu;
use crate::backend::{Batch, Job, Receive, SMALLER_SUPPORT, State, Support, rounds_reached};
use crate::data::{Examples, Row};
use crate::error::Result;
use crate::learner::Tally;

pub(in crate::backend::gpu) struct WindowedBatch<'a> {
    gpu: &'a Gpu,
    job: Job<'a>,
    fit: KernelFit,
    states: Vec<State>,
}

struct Window {
    /// The examples of `rounds`, and then the support rows.
    data: Examples,
    rounds: Range<u32>,
    /// Which of the job's rows each of its rows is, and where each support row of the job lies.
    origins: Vec<u32>,
    places: BTreeMap<u32, u32>,
}

impl Window {
    /// For streams of one order, with at least the first of `rounds`. There is none if they must be divided first.
    fn new(job: Job, states: &[State], rounds: Range<u32>, most_bytes: usize) -> Option<Self> {
        let source = job.data;
        // The rows of a function that is evaluated lie past the examples.
        let bytes_of = |&row: &u32| match source.examples.get(row as usize) {
            Some(example) => source.bytes_of(example),
            None => size_of::<Row>() + size_of_val(source.entries_of(&source.rows[row as usize])),
        };
        let mut places =
            BTreeMap::from_iter(states.iter().flat_map(State::slots).map(|slot| (slot.example, 0)));
        let mut bytes: usize = places.keys().map(bytes_of).sum();
        if states.len() > 1 && 2 * bytes > most_bytes {
            return None;
        }
        let remembered = job.streams.iter().map(|stream| stream.maintenance.window - 1).max().unwrap_or(0);
        let first = rounds.start.saturating_sub(remembered);
        let example = |round| {
            let mut example = [0];
            job.streams[0].order.fill(round, source.len(), &mut example);
            example[0]
        };
        let mut origins = Vec::from_iter((first..rounds.end).map(example).take_while(|example| {
            bytes += bytes_of(example);
            bytes <= most_bytes
        }));
        let end = Some(first + origins.len() as u32).filter(|&end| end > rounds.start)?;
        for (&row, place) in &mut places {
            *place = origins.len() as u32;
            origins.push(row);
        }
        let mut data = source.empty_like();
        for &row in &origins {
            match source.examples.get(row as usize) {
                Some(example) => data.push_from(source, example),
                None => data.copy_row(source, &source.rows[row as usize]),
            }
        }
        Some(Self { data, rounds: first..end, origins, places })
    }
}

/// Gives the support rows other numbers, and keeps dictionaries shared.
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

impl<'a> WindowedBatch<'a> {
    pub fn new(gpu: &'a Gpu, job: Job<'a>, fit: KernelFit, saved: Option<&[State]>) -> Self {
        let states = saved.map_or_else(|| vec![State::default(); job.streams.len()], Vec::from);
        Self { gpu, job, fit, states }
    }

    /// For some adjacent streams of one order.
    fn advance_some(&mut self, some: Range<usize>, until: u32) -> Result<()> {
        let (gpu, job) = (self.gpu, Job { streams: &self.job.streams[some.clone()], ..self.job });
        loop {
            let states = &mut self.states[some.clone()];
            let start = rounds_reached(states);
            if start >= until || !states.iter().any(|state| state.tally.running()) {
                return Ok(());
            }
            let Some(window) = Window::new(job, states, start..until, gpu.binding_bytes as usize) else {
                break;
            };
            // Rows of a dictionary that no stream has reached have no place, and are not uploaded.
            renumber(states, |row| window.places.get(&row).copied().unwrap_or(0));
            let job = Job { data: &window.data, ..job };
            let batch = gpu.guarded(|| KernelBatch::new(gpu, job, self.fit, Some(states)))?;
            let mut batch = batch.in_window(window.rounds.start);
            batch.advance(window.rounds.end)?;
            let mut advanced = batch.states(states.len())?;
            states.swap_with_slice(&mut advanced);
            renumber(states, |row| window.origins[row as usize]);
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
        let weights = |state: &State| size_of::<f32>() * (state.weights.len() + state.totals.len());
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
