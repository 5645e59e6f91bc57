//! Checks a GPU by replaying one stream of its wave on the CPU, in step with the GPU, and comparing the bits.

use std::time::{Duration, Instant};

use bytemuck::bytes_of;

use super::loaded::{Findings, Loaded};
use super::{Outcome, Pass, Scoring, Wave};
use crate::backend::Stream;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::Gpu;
use crate::error::{ErrorKind, Result};
use crate::math::scramble;

const PERCENT: u32 = 5;
/// The audit allowance of even the shortest run.
const LEAST: Duration = Duration::from_millis(10);

/// The total time that a device may have spent on audits so far: a percentage of the run's time.
pub(super) fn allowance(run_started: Instant, percent: Option<u32>) -> Duration {
    match percent.unwrap_or(PERCENT) {
        0 => Duration::ZERO,
        percent => (run_started.elapsed() * percent / 100).max(LEAST),
    }
}

pub(super) struct Audit<'a> {
    gpu: &'a Gpu,
    /// The audited stream's index in its wave, and its number in the sweep.
    at: usize,
    stream: usize,
    replay: Loaded<'a>,
}

impl<'a> Audit<'a> {
    pub fn new(
        gpu: &'a Gpu,
        cpu: &'a Cpu,
        pass: &'a Pass,
        streams: &'a [Stream],
        wave: &Wave,
    ) -> Result<Self> {
        let at = scramble(!(wave.streams[0] as u32)) as usize % wave.streams.len();
        let replay = Loaded::new(cpu, pass, &streams[at..], &wave.only(at))?;
        Ok(Self { gpu, at, stream: wave.streams[at], replay })
    }

    /// Whether the audited stream is dropped when the wave shrinks to `kept` streams.
    pub fn is_beyond(&self, kept: usize) -> bool {
        self.at >= kept
    }

    pub fn follow(&mut self, rounds: u32) -> Result<()> {
        while self.replay.rounds < rounds {
            self.replay.advance(rounds)?;
        }
        Ok(())
    }

    /// Compares the tallies alone, for an audit that runs out of time before the wave ends.
    pub fn check_tally(&mut self, theirs: &mut Loaded) -> Result<()> {
        let is_same = bytes_of(&theirs.tallies()?[self.at]) == bytes_of(&self.replay.tallies()?[0]);
        verdict(self.gpu, self.stream, is_same)
    }

    /// Compares the states whenever the wave is saved. Passes if the wave has shrunk and dropped the audited stream.
    pub fn check_state(&mut self, theirs: &Wave) -> Result<()> {
        let own = self.replay.save(1)?;
        verdict(
            self.gpu,
            self.stream,
            theirs.states.get(self.at).is_none_or(|state| state.has_same_bits(&own.states[0])),
        )
    }

    pub fn check_outcome(self, theirs: &Findings, scoring: Option<&Scoring>, cpu: &Cpu) -> Result<()> {
        let bits = |Outcome { tally, hash, norm, test_error, test_loss, figures, .. }: &Outcome| {
            (
                bytes_of(tally).to_vec(),
                *hash,
                norm.to_bits(),
                [test_error, test_loss].map(|own| own.map(f64::to_bits)),
                figures.clone(),
            )
        };
        verdict(
            self.gpu,
            self.stream,
            bits(&self.replay.conclude(scoring, cpu)?[0].0) == bits(&theirs[self.at].0),
        )
    }
}

fn verdict(gpu: &Gpu, stream: usize, is_same: bool) -> Result<()> {
    let cause =
        || format!("it failed an audit: stream {stream} differs from the CPU's, so its results are dropped");
    if is_same { Ok(()) } else { Err(gpu.fail(cause()).about(ErrorKind::WrongBits, "device")) }
}
