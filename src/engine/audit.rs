//! Replays one stream of a GPU's wave on the CPU, in step with it.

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
/// Even the shortest run has this long.
const LEAST: Duration = Duration::from_millis(10);

/// The time that a device's audits may have taken by now.
pub(super) fn allowance(run_started: Instant, percent: Option<u32>) -> Duration {
    match percent.unwrap_or(PERCENT) {
        0 => Duration::ZERO,
        percent => (run_started.elapsed() * percent / 100).max(LEAST),
    }
}

pub(super) struct Audit<'a> {
    gpu: &'a Gpu,
    /// The stream's place in its wave, and its number.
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

    /// Whether a wave that keeps so many streams has lost this one.
    pub fn is_beyond(&self, kept: usize) -> bool {
        self.at >= kept
    }

    pub fn follow(&mut self, rounds: u32) -> Result<()> {
        while self.replay.rounds < rounds {
            self.replay.advance(rounds)?;
        }
        Ok(())
    }

    /// Where there is no time to go further.
    pub fn check_tally(&mut self, theirs: &mut Loaded) -> Result<()> {
        let is_same = bytes_of(&theirs.tallies()?[self.at]) == bytes_of(&self.replay.tallies()?[0]);
        verdict(self.gpu, self.stream, is_same)
    }

    /// Before a wave is stored or moved. It may have lost the stream.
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
