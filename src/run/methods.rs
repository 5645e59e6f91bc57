//! The public methods that run a sweep, or send it elsewhere to run.

use ndarray::Array2;

use super::plan::{self, Plan};
use super::replay;
use super::series::{Remote, Series};
use super::stages::{self, Earlier};
use crate::engine::{Engine, Event};
use crate::error::{Result, refuse};
use crate::experiment::{Search, Shard, Sweep};
use crate::results::{Cell, Results};
use crate::store::{self, SavedWork};

impl Sweep {
    /// The columns of [`Sweep::trace`].
    pub const TRACE_COLUMNS: [&str; 8] =
        ["round", "example", "score", "loss", "tau", "delta", "q", "mistake"];

    /// Runs every stream, or those of the experiment's [`shard`](crate::OutputOptions::shard).
    pub fn run(&self, engine: &Engine) -> Result<Results> {
        self.run_with(engine, |_| {})
    }

    /// Like [`Sweep::run`], but reports progress, notes and warnings to `observer`.
    pub fn run_with(&self, engine: &Engine, mut observer: impl FnMut(Event)) -> Result<Results> {
        Series { engine, remote: None, steps: None }.run(&Plan::new(self)?, &mut observer)
    }

    /// Like [`Sweep::run_with`], but `remote` runs the streams. A refining search calls it once for each of its steps.
    pub fn run_remotely(
        &self,
        engine: &Engine,
        remote: &mut Remote,
        mut observer: impl FnMut(Event),
    ) -> Result<Results> {
        match self.experiment.search {
            Search::Refine => {
                Series { engine, remote: Some(remote), steps: None }.run(&Plan::new(self)?, &mut observer)
            }
            _ => self.merge(engine, &remote(self)?, observer),
        }
    }

    fn run_after(
        &self,
        earlier: Earlier,
        engine: &Engine,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Results> {
        stages::run(&Plan::new(self)?, engine, earlier, None, observer)
    }

    /// Describes a run in advance: for each learner, its streams, backend, waves, memory and time. Takes up to a second.
    pub fn plan(&self, engine: &Engine) -> Result<Vec<String>> {
        plan::describe(self, engine)
    }

    /// Replays a stream on the CPU, and hands `receive` a row for each round until the stream ends or stops.
    pub fn trace(&self, engine: &Engine, stream: usize, mut receive: impl FnMut([Cell; 8])) -> Result<()> {
        replay::trace(self, engine, stream, &mut receive)
    }

    /// Runs one stream of a linear learner again, and returns its final or averaged weights.
    ///
    /// There is a row for each class in sorted order, or a single row. The columns are the features that occur,
    /// ascending, then the intercept.
    pub fn weights(&self, engine: &Engine, stream: usize) -> Result<Array2<f32>> {
        replay::weights(self, engine, stream)
    }

    /// Serialises the sweep with its data, for [`Sweep::unpack`] in the same release.
    pub fn pack(&self) -> Result<Vec<u8>> {
        store::pack_sweep(self)
    }

    /// Reads what [`Sweep::pack`] wrote, as a sweep that runs only `shard`.
    pub fn unpack(bytes: &[u8], shard: Shard) -> Result<Self> {
        store::unpack_sweep(bytes, shard)
    }

    /// Joins the [`Results::part`] of every shard into the results of one run.
    pub fn merge(
        &self,
        engine: &Engine,
        parts: &[impl AsRef<[u8]>],
        mut observer: impl FnMut(Event),
    ) -> Result<Results> {
        let (shards, mut is_there) = (store::unpack_parts(self, parts)?, vec![false; self.streams()]);
        for (stream, _) in shards.iter().flat_map(|shard| &shard.outcomes) {
            if let Some(is_there) = is_there.get_mut(*stream) {
                *is_there = true;
            }
        }
        if let Some(stream) = is_there.iter().position(|is_there| !is_there) {
            refuse!("no part has stream {stream}; give the part of every shard");
        }
        self.run_after(Earlier { shards, ..Earlier::default() }, engine, &mut observer)
    }

    /// Resumes from the bytes of one checkpoint file, from any run. For fuzzing; not part of the stable interface.
    #[doc(hidden)]
    pub fn resume_from(&self, engine: &Engine, bytes: &[u8]) -> Result<Results> {
        let checkpoint = SavedWork::of_bytes(bytes, self);
        let has_outcomes = checkpoint.finished.iter().any(|finished| !finished.outcomes.is_empty());
        if !has_outcomes && checkpoint.waves.1.is_empty() && !bytes.is_empty() {
            refuse!("there is no work in this checkpoint; start again");
        }
        self.run_after(Earlier { checkpoint, ..Earlier::default() }, engine, &mut |_| {})
    }
}

impl Results {
    /// A shard's outcomes, for [`Sweep::merge`]: the bytes of its `outcomes.bin`.
    pub fn part(&self) -> Vec<u8> {
        store::pack_part(self)
    }
}
