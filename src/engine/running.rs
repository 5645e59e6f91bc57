//! Runs one wave on one device. Between strides (short runs of rounds), the wave may be saved, shrunk or audited.

use std::sync::Arc;
use std::time::Instant;

use super::Wave;
use super::audit::{Audit, allowance};
use super::loaded::Loaded;
use super::schedule::{Scheduler, WaveId};
use super::shares::Move;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Gpu, Program};
use crate::backend::{Processor, Stream};
use crate::error::{Error, ErrorKind, Result};

/// A rate measured over less time than this is unreliable.
pub(super) const MEASURING_SECONDS: f64 = 0.1;

/// One device, with all that it needs to run the waves of a pass.
#[derive(Clone, Copy)]
pub(super) struct Worker<'p, 'b> {
    pub scheduler: &'p Scheduler<'b>,
    /// The device's indices in the schedule's `shares` and `used`.
    pub share: usize,
    pub usage: usize,
    /// `None` on the CPU.
    pub program: Option<&'p Program<'p>>,
    /// The threads that run the streams or, for a GPU, do its host-side work.
    pub host: &'p Cpu,
}

impl<'p> Worker<'p, '_> {
    pub fn gpu(self) -> Option<&'p Gpu> {
        self.program.map(|program| program.gpu)
    }

    pub fn grain(self) -> usize {
        self.scheduler.engine.grain(self.scheduler.pass.grid, self.gpu().is_some())
    }

    /// A GPU needs its whole wave to be busy.
    pub fn scored_together(self) -> usize {
        if self.program.is_some() { usize::MAX } else { self.scheduler.scored_together() }
    }

    /// Charges the time of `work` to the device's audit allowance. Returns whether any allowance is left.
    fn auditing(self, work: impl FnOnce() -> Result<()>) -> Result<bool> {
        let began = Instant::now();
        work()?;
        let spent = &mut self.scheduler.schedule().used[self.usage].auditing;
        *spent += began.elapsed();
        Ok(*spent < allowance(self.scheduler.started, self.scheduler.engine.options.tuning.audit_percent))
    }
}

/// Why a wave failed.
pub(super) enum WaveError {
    Backend(Error),
    Host(Error),
}

pub(super) struct FailedWave {
    pub id: WaveId,
    pub streams: usize,
    pub halt: WaveError,
}

impl From<Error> for WaveError {
    fn from(error: Error) -> Self {
        Self::Backend(error)
    }
}

pub(super) struct Running<'s, 'b> {
    worker: Worker<'s, 'b>,
    id: WaveId,
    loaded: Loaded<'s>,
    audit: Option<Audit<'s>>,
    /// When the wave left the queue, and the stream-rounds done since.
    began: Instant,
    work: u64,
}

/// A wave whose rounds have all been submitted to its backend, but whose results are not yet collected.
pub(super) struct Ended<'s, 'b>(Running<'s, 'b>);

impl<'s, 'b> Running<'s, 'b> {
    pub fn load(
        worker: Worker<'s, 'b>,
        id: WaveId,
        streams: &'s [Stream],
        wave: Arc<Wave>,
        began: Instant,
    ) -> Result<Self, WaveError> {
        let (pass, tuning) = (worker.scheduler.pass, worker.scheduler.engine.options.tuning);
        let processor = worker.program.map_or(worker.host as &dyn Processor, |program| program);
        let (loaded, mut audit) = (Loaded::new(processor, pass, streams, &wave)?, None);
        let is_next = || worker.scheduler.schedule().used[worker.usage].waves > tuning.unaudited.unwrap_or(0);
        if let Some(gpu) = worker.gpu().filter(|_| is_next())
            && worker.auditing(|| Ok(()))?
        {
            worker.auditing(|| {
                Audit::new(gpu, worker.host, pass, streams, &wave).map(|new| audit = Some(new))
            })?;
            worker.scheduler.schedule().used[worker.usage].audited_waves += 1;
        }
        Ok(Self { worker, id, loaded, audit, began, work: 0 })
    }

    /// Runs to the requested round, or gives the wave back. Returns the wave if it finished. Lowers `most` if it shrinks.
    pub fn run(
        mut self,
        look: &mut dyn FnMut(),
        most: &mut usize,
    ) -> Result<Option<Ended<'s, 'b>>, WaveError> {
        let (scheduler, id) = (self.worker.scheduler, self.id);
        while self.loaded.rounds < scheduler.until {
            self.stride()?;
            look();
            scheduler.heed_interrupt();
            let (count, (kept, next, is_asked)) = (self.loaded.numbers.len(), self.review());
            let is_due = is_asked && self.loaded.is_worth_saving(scheduler.until);
            let reloads = kept < count || scheduler.engine.options.tuning.reload;
            let saved = (reloads || is_due || next != Move::Keep).then(|| self.save(kept)).transpose()?;
            if kept < count {
                // The dropped streams restart from round 0 later, since keeping their state would free no memory.
                *most = kept.min(*most);
                scheduler.change(|schedule| schedule.restart(&self.loaded.numbers[kept..]));
            }
            if is_asked {
                scheduler.schedule().checkpoint_if_ready(Some(id)).map_err(WaveError::Host)?;
            }
            if next != Move::Keep {
                let share = self.worker.share;
                drop((saved, self));
                scheduler.change(|schedule| {
                    schedule.shares.0[share].has_yielded |= next == Move::Yield;
                    schedule.put_back(id);
                });
                return Ok(None);
            }
            if let Some(wave) = saved.filter(|_| reloads) {
                self.audit.take_if(|audit| audit.is_beyond(kept));
                self.loaded = self.loaded.reload(&wave)?;
            }
        }
        if scheduler.until < scheduler.last {
            self.save(self.loaded.numbers.len())?;
            scheduler.change(|schedule| schedule.arrive(id));
            return Ok(None);
        }
        if self.loaded.numbers.len() > self.worker.scored_together() {
            // The wave is taken again in parts, so that a checkpoint can hold those that have been scored.
            self.save(self.loaded.numbers.len())?;
            scheduler.change(|schedule| schedule.put_back(id));
            return Ok(None);
        }
        scheduler.schedule().end(id);
        Ok(Some(Ended(self)))
    }

    fn stride(&mut self) -> Result<()> {
        let (worker @ Worker { scheduler, .. }, from) = (self.worker, self.loaded.rounds);
        let took = self.loaded.advance(scheduler.until)?;
        let (rounds, streams) = (self.loaded.rounds, self.loaded.numbers.len() as u64);
        if let Some(audit) = &mut self.audit
            && !worker.auditing(|| audit.follow(rounds))?
            && rounds < scheduler.until
        {
            audit.check_tally(&mut self.loaded)?;
            self.audit = None;
        }
        let (work, mut schedule) = (streams * u64::from(rounds - from), scheduler.schedule());
        self.work += work;
        schedule.used[worker.usage].advancing += took;
        schedule.used[worker.usage].stream_rounds += if scheduler.pass.observer.is_none() { work } else { 0 };
        let (share, seconds) = (&mut schedule.shares.0[worker.share], self.began.elapsed().as_secs_f64());
        share.left = streams as f64 * f64::from(scheduler.until - rounds);
        if share.rate.is_none() || seconds > MEASURING_SECONDS || rounds == scheduler.until {
            share.rate = Some(self.work as f64 / seconds);
            share.latency =
                if worker.gpu().is_some() { seconds * streams as f64 / self.work as f64 } else { 0.0 };
        }
        Ok(())
    }

    /// Returns how many streams still fit in memory, whether the wave stays here, and whether a checkpoint awaits it.
    fn review(&self) -> (usize, Move, bool) {
        let (Worker { scheduler, share, .. }, engine) = (self.worker, self.worker.scheduler.engine);
        let (streams, left) = (self.loaded.numbers.len(), scheduler.until - self.loaded.rounds);
        let (now, moving) = (self.loaded.footprint(), 2.0 * self.loaded.seconds_to_save());
        scheduler.change(|schedule| {
            let cap = engine.memory() / schedule.shares.present().max(1) as u64;
            schedule.shares.0[share].reserved = schedule.shares.0[share].reserved.min(cap);
            let fitting = engine.streams_that_fit(streams, now, (self.worker.gpu(), cap));
            let kept = fitting.map_err(|error| schedule.halt(error)).unwrap_or(streams);
            let may_move = left > 0 && schedule.queue.first().is_none() && !engine.options.tuning.eager;
            let next = match schedule.stop {
                Some(_) => Move::Yield,
                None if may_move => schedule.shares.review(share, kept, left, self.worker.grain(), moving),
                None => Move::Keep,
            };
            // A wave that has done its rounds is collected, whatever its size.
            (if left > 0 { kept } else { streams }, next, left > 0 && schedule.awaits(self.id))
        })
    }

    /// Saves the first `kept` streams in the schedule, so that any device can resume them from this round.
    fn save(&mut self, kept: usize) -> Result<Arc<Wave>> {
        let scheduler = self.worker.scheduler;
        // Reading from the CPU cannot fail, so the previous copy is freed first, to save memory.
        if self.worker.gpu().is_none() {
            scheduler.schedule().update(self.id, Wave::fresh(&self.loaded.numbers).into());
        }
        let wave = Arc::new(self.loaded.save(kept)?);
        self.audit.as_mut().map_or(Ok(()), |audit| audit.check_state(&wave))?;
        scheduler.schedule().update(self.id, wave.clone());
        Ok(wave)
    }
}

impl Ended<'_, '_> {
    /// Reads and scores the wave's results, and passes them to the recorder.
    pub fn collect(self) -> Result<(), FailedWave> {
        let Running { worker, id, loaded, audit, .. } = self.0;
        let (scheduler, streams) = (worker.scheduler, loaded.numbers.len());
        let failed = |error: Error| FailedWave { id, streams, halt: WaveError::Backend(error) };
        let findings = loaded.conclude(scheduler.scoring, worker.host).map_err(failed)?;
        if let Some(audit) = audit {
            worker
                .auditing(|| audit.check_outcome(&findings, scheduler.scoring, worker.host))
                .map_err(failed)?;
        }
        scheduler.change(|schedule| {
            // Discard the results if an audit failed while this wave was running.
            if schedule.stop.as_ref().is_some_and(|stop| stop.kind == ErrorKind::WrongBits) {
                return schedule.put_back(id);
            }
            schedule.used[worker.usage].streams +=
                if scheduler.pass.observer.is_none() { streams } else { 0 };
            schedule.finish(id, findings);
            schedule.checkpoint_if_ready(None).unwrap_or_else(|error| schedule.halt(error));
        });
        Ok(())
    }
}
