//! Feeds one device wave after wave from the queue, so that memory stays bounded.

use std::sync::Arc;
use std::thread::ScopedJoinHandle;
use std::time::Instant;

use rayon::prelude::*;

use super::memory::WaveSize;
use super::running::{Ended, FailedWave, Running, WaveError, Worker};
use super::schedule::{Message, Position, Schedule, Scheduler, WaveId};
use super::shares::Activity;
use super::{Wave, stream_of};
use crate::backend::Stream;
use crate::error::{Error, ErrorKind, run_error};
use crate::experiment::Backend;
use crate::words::counted;

pub(super) struct Feeder<'p, 'b> {
    pub worker: Worker<'p, 'b>,
    /// The most streams in a wave. It is lowered whenever a wave runs short of memory.
    pub most: usize,
    pub has_left: bool,
    /// Called between strides, and while the device waits for work.
    pub look: &'p mut dyn FnMut(),
}

/// The thread that collects the previous wave's results. It returns that wave if collecting fails.
type Collecting<'t> = Option<ScopedJoinHandle<'t, Result<(), FailedWave>>>;

impl<'p, 'b> Feeder<'p, 'b> {
    /// Runs waves until the pass is over or the device has failed.
    pub fn run_all(mut self) {
        // A wave borrows its streams until it is collected, so consecutive waves alternate between two lists.
        let (mut even, mut odd) = (Vec::new(), Vec::new());
        let mut ended = None;
        while ended.is_some() || !self.has_left {
            let between = self.step(&mut even, ended);
            ended = self.step(&mut odd, between);
        }
    }

    /// Runs the next wave, if there is one, while another thread collects the previous wave, `before`.
    fn step<'s>(
        &mut self,
        streams: &'s mut Vec<Stream>,
        before: Option<Ended<'_, 'b>>,
    ) -> Option<Ended<'s, 'b>>
    where
        'p: 's,
    {
        std::thread::scope(|scope| {
            let collecting: Collecting = before.map(|ended| scope.spawn(move || ended.collect()));
            let ended = self.run_next(streams, collecting.is_none());
            match collecting.map(ScopedJoinHandle::join) {
                Some(Ok(Err(failed))) => self.recover(failed),
                Some(Err(panic)) => std::panic::resume_unwind(panic),
                _ => {}
            }
            ended
        })
    }

    /// Returns the wave if it is to be collected while the next one runs.
    fn run_next<'s>(&mut self, streams: &'s mut Vec<Stream>, may_wait: bool) -> Option<Ended<'s, 'b>>
    where
        'p: 's,
    {
        let (worker, scheduler) = (self.worker, self.worker.scheduler);
        let (id, wave, size) = match scheduler.change(|schedule| self.take(schedule).ok_or(schedule.changes))
        {
            Ok(taken) => taken,
            Err(changes) => {
                if may_wait && !self.has_left {
                    scheduler.wait(changes);
                    (self.look)();
                }
                return None;
            }
        };
        let (began, count) = (Instant::now(), wave.streams.len());
        let members =
            wave.streams.par_iter().map(|&stream| stream_of(scheduler.sweep, scheduler.pass.grid, stream));
        worker.host.pool.install(|| members.collect_into_vec(streams));
        let ran = Running::load(worker, id, streams, wave, began)
            .and_then(|running| running.run(self.look, &mut self.most));
        let collected = match ran {
            Ok(Some(ended)) if size.overlaps => return Some(ended),
            Ok(ended) => ended.map_or(Ok(()), Ended::collect),
            Err(halt) => Err(FailedWave { id, streams: count, halt }),
        };
        collected.unwrap_or_else(|failed| self.recover(failed));
        None
    }

    /// Takes a wave from the queue, sized for the device's speed and memory.
    fn take(&mut self, schedule: &mut Schedule) -> Option<(WaveId, Arc<Wave>, WaveSize)> {
        let Worker { scheduler: Scheduler { engine, sweep, pass, until, streams, .. }, share, usage, .. } =
            self.worker;
        let gpu = self.worker.gpu();
        self.has_left |= schedule.is_over() || schedule.stop.is_some();
        if self.has_left {
            return None;
        }
        let own = &mut schedule.shares.0[share];
        (own.activity, own.left, own.reserved) = (Activity::Idle, 0.0, 0);
        let (is_new, owed) = (own.rate.is_none(), std::mem::take(&mut own.reserved_streams));
        let (first, rounds) = schedule.queue.first()?;
        let cap = schedule.shares.memory(share, engine.memory());
        let size = engine.wave_size(sweep, pass, sweep.setting_of(first), *streams, (gpu, cap));
        let size = size.map_err(|error| schedule.halt(error)).ok()?;
        if size.bytes > cap && schedule.shares.has_other_busy(share) {
            return None;
        }
        let (grain, waiting) = (self.worker.grain(), schedule.queue.streams());
        let mut piece = schedule
            .shares
            .piece(share, waiting, schedule.queue.work(*until), until.saturating_sub(rounds), grain)
            .max(owed);
        if is_new && gpu.is_some_and(|gpu| gpu.is_software) && engine.options.backend != Backend::Gpu {
            piece = piece.min(engine.trial_piece(pass.grid));
        }
        if rounds == *until {
            piece = piece.min(self.worker.scored_together());
        }
        if piece == 0 {
            return None;
        }
        let (id, wave) = schedule.take(piece.min(size.streams).min(self.most));
        let own = &mut schedule.shares.0[share];
        (own.activity, own.reserved) = (Activity::Busy, size.reserved(wave.streams.len()).min(cap));
        own.left = wave.streams.len() as f64 * f64::from(until.saturating_sub(wave.rounds));
        // A replay for an observer is not counted in the device's usage, since it repeats work.
        if pass.observer.is_none() {
            let usage = &mut schedule.used[usage];
            let note =
                || format!("running on the {}: {}", usage.backend.to_string().to_uppercase(), usage.device);
            schedule.messages.extend((usage.waves == 0).then(note).map(Message::Note));
            usage.waves += 1;
            usage.touched.extend(wave.streams.iter().filter(|_| gpu.is_some()));
        }
        Some((id, wave, size))
    }

    /// Returns a failed wave to the queue. Then halves the wave size, drops the GPU or stops the pass, as the error demands.
    fn recover(&mut self, FailedWave { id, streams, halt }: FailedWave) {
        let Worker { scheduler, share, usage, .. } = self.worker;
        // An interrupt aborts the wait for a slow device. Record the interrupt first, so that it is what stops the pass.
        scheduler.heed_interrupt();
        scheduler.change(|schedule| {
            schedule.put_back(id);
            match (halt, self.worker.gpu()) {
                (WaveError::Backend(error), Some(gpu)) if streams > 1 && gpu.lacked_room(&error) => {
                    self.most = self.most.min(streams / 2);
                    let waves = counted(self.most, "stream");
                    schedule.messages.push(Message::Note(format!(
                        "the GPU is short of memory; going on in waves of {waves}"
                    )));
                }
                (WaveError::Backend(error), Some(_)) => {
                    self.has_left = true;
                    remove_gpu(schedule, Position { share, usage }, error);
                }
                (WaveError::Backend(error) | WaveError::Host(error), _) => schedule.halt(error),
            }
        });
    }
}

/// Removes a GPU from the run. The pass goes on if another device is left, unless the GPU failed an audit.
pub(super) fn remove_gpu(schedule: &mut Schedule, Position { share, usage }: Position, error: Error) {
    schedule.leave(share);
    if error.kind == ErrorKind::Interrupted {
        return schedule.halt(error);
    }
    let usage = &mut schedule.used[usage];
    let is_news = usage.failure.replace(error.message().into()).is_none();
    if error.kind == ErrorKind::WrongBits {
        schedule.suspects.append(&mut usage.touched);
        (usage.streams, usage.stream_rounds) = (0, 0);
        schedule.halt(error);
    } else if schedule.shares.present() == 0 && !schedule.is_over() {
        schedule.halt(error);
    } else if is_news {
        schedule.messages.push(Message::Warning(format!("{}. Going on without it", error.message())));
    }
}

/// Marks a device as gone when its thread ends, so that no thread waits for one that has panicked.
pub(super) struct Leaving<'c, 'p>(pub &'c Scheduler<'p>, pub usize);

impl Drop for Leaving<'_, '_> {
    fn drop(&mut self) {
        self.0.change(|schedule| {
            schedule.leave(self.1);
            if std::thread::panicking() {
                schedule.abandon();
                schedule.halt(run_error!("a thread has panicked; please report this"));
            }
        });
    }
}
