//! The CPU as the engine sees it.

use std::sync::Arc;

use rayon::prelude::*;

use super::kernel::{self, DictionaryBatch};
use super::linear::{self, LinearBatch, Resident};
use super::simd::{Instructions, with_lanes};
use super::workers::{Shuffled, Workers};
use crate::backend::{Batch, Job, Processor, State};
use crate::data::{Examples, Row};
use crate::error::{Result, refuse, run_error};
use crate::experiment::{Simd, Tuning};
use crate::learner::{Storage, Tally};
use crate::math::Lanes;
use crate::words::counted;

const MOST_THREADS: usize = 4096;

pub(crate) struct Cpu {
    simd: Simd,
    instructions: Instructions,
    pub pool: Arc<rayon::ThreadPool>,
    block: usize,
    room: u64,
    shuffled: Option<Shuffled>,
}

impl Cpu {
    pub fn new(simd: Option<Simd>, threads: Option<usize>) -> Result<Self> {
        let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        if !(1..=MOST_THREADS).contains(&threads) {
            refuse!("--threads is {threads}, but must be from 1 to {MOST_THREADS}");
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|cause| run_error!("cannot start {threads} threads: {cause}; lower --threads"))?;
        let (simd, instructions) = Instructions::choose(simd)?;
        Ok(Self {
            simd,
            instructions,
            pool: Arc::new(pool),
            block: usize::MAX,
            room: u64::MAX,
            shuffled: None,
        })
    }

    pub fn tune(&mut self, tuning: Tuning) {
        self.block = tuning.block.unwrap_or(self.block).max(1);
    }

    /// A processor for one pass, on the same threads, whose batches may take `room` bytes.
    pub fn for_pass(&self, room: u64) -> Self {
        Self { room, pool: self.pool.clone(), shuffled: Some(Shuffled::default()), ..*self }
    }

    fn workers(&self) -> Workers<'_> {
        Workers { pool: &self.pool, block: self.block, room: self.room, shuffled: self.shuffled.as_ref() }
    }

    /// Moves the words of linear streams on one order from their `states` to tiles.
    pub fn make_resident(&self, job: Job, states: &mut [State]) -> Result<Resident> {
        /// The bytes that unused lanes may add to the state.
        const MOST_PADDING: usize = 1 << 25;
        let room = (states.len() * job.weights() * size_of::<f32>() + MOST_PADDING) as u64;
        let workers = Workers { room, ..self.workers() };
        with_lanes!(self.instructions, V, token => Resident::new::<V>(workers, token, job, states))
    }

    /// Advances linear streams, and first makes them `resident` if they are not. Returns their tallies at each of the
    /// `pauses`. The job's examples are those of the rounds from `start` on.
    pub fn advance_resident(
        &self,
        resident: &mut Option<Resident>,
        job: Job,
        states: &mut [State],
        start: u32,
        pauses: &[u32],
    ) -> Result<Vec<Vec<Tally>>> {
        let resident = match resident {
            Some(resident) => resident,
            None => resident.insert(self.make_resident(job, states)?),
        };
        let tallies = resident.advance(self.workers(), job, states, start, pauses);
        states
            .iter_mut()
            .zip(tallies.last().into_iter().flatten())
            .for_each(|(state, &tally)| state.tally = tally);
        Ok(tallies)
    }

    /// The streams that [`Self::scores_by_stream`] takes at once.
    pub fn lanes(&self) -> usize {
        with_lanes!(self.instructions, V, _token => V::LEN)
    }

    /// The scores of some `rows` under the weights of linear streams with one output, `[stream][row]`.
    pub fn scores_by_stream(&self, data: &Examples, rows: &[Row], streams: &[&[f32]]) -> Vec<Vec<f32>> {
        with_lanes!(self.instructions, V, token => linear::scores_by_stream::<V>(token, data, rows, streams))
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn describe(&self) -> String {
        format!("{}, {}", self.simd, counted(self.threads(), "thread"))
    }
}

impl Processor for Cpu {
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
        let workers = self.workers();
        Ok(with_lanes!(self.instructions, V, token => match job.design.storage() {
            Storage::Support(_) => kernel::load::<V>(workers, token, job, saved),
            Storage::Dictionary => Box::new(DictionaryBatch::<V>::new(workers, token, job, saved)),
            Storage::Weights => Box::new(LinearBatch::new::<V>(workers, token, job, saved)?),
        }))
    }
}

/// The scores that a function gives its examples' rows, `[row][output]`.
pub(crate) fn scores(job: Job, state: &State) -> Result<Vec<f32>> {
    /// Fewer kernel values than this take less time than starting threads.
    const LEAST_FOR_THREADS: usize = 1 << 18;
    let data = job.data;
    if job.design.storage() == Storage::Weights {
        return Ok(linear::scores(data, &state.weights));
    }
    let (_, instructions) = Instructions::choose(None)?;
    let part =
        |examples| with_lanes!(instructions, V, token => kernel::scores::<V>(token, job, state, examples));
    if data.examples.len() * (state.tally.support as usize) < LEAST_FOR_THREADS {
        return Ok(part(0..data.len()));
    }
    let cpu = Cpu::new(None, None)?;
    let share = data.len().div_ceil(cpu.threads() as u32);
    let of_thread =
        |thread: u32| part((thread * share).min(data.len())..((thread + 1) * share).min(data.len()));
    Ok(cpu.pool.install(|| (0..cpu.threads() as u32).into_par_iter().flat_map_iter(of_thread).collect()))
}
