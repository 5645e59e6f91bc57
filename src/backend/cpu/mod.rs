//! The CPU backend: SIMD chosen at run time, on a pool of threads.

mod kernel;
mod linear;
mod simd;
mod trace;

use std::sync::Arc;

use self::linear::LinearBatch;
pub(crate) use self::simd::available;
use self::simd::{Instructions, with_lanes};
pub(crate) use self::trace::Round;
use super::{Batch, Job, Processor, State};
use crate::error::{Result, refuse, run_error};
use crate::experiment::{Simd, Tuning};
use crate::learner::Storage;

const MOST_THREADS: usize = 4096;

pub(crate) struct Cpu {
    simd: Simd,
    instructions: Instructions,
    pub pool: Arc<rayon::ThreadPool>,
    /// The most rounds in a kernel learner's block.
    block: usize,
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
        Ok(Self { simd, instructions, pool: Arc::new(pool), block: usize::MAX })
    }

    pub fn tune(&mut self, tuning: Tuning) {
        self.block = tuning.block.unwrap_or(self.block).max(1);
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// A size for groups of at most `most`, out of `count`, that gives every thread as many groups.
    fn even_share(&self, count: usize, most: usize) -> usize {
        count.div_ceil(count.div_ceil(most).next_multiple_of(self.threads()))
    }

    pub fn describe(&self) -> String {
        format!("{}, {}", self.simd, crate::words::counted(self.threads(), "thread"))
    }
}

impl Processor for Cpu {
    fn load<'a>(&'a self, job: Job<'a>, saved: Option<&[State]>) -> Result<Box<dyn Batch + 'a>> {
        Ok(with_lanes!(self.instructions, V, token => match job.design.storage() {
            Storage::Support(_) => kernel::load::<V>(self, token, job, saved),
            Storage::Weights => Box::new(LinearBatch::new::<V>(self, token, job, saved)?),
        }))
    }
}
