//! [`Session::advance`]: chooses the devices for a pass, and runs a thread for each.

use std::thread::Scope;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::feed::{Feeder, Leaving, remove_gpu};
use super::queue::Queue;
use super::resources::Card;
use super::running::{MEASURING_SECONDS, Worker};
use super::schedule::{Message, Position, Schedule, Scheduler};
use super::session::is_sound;
use super::{Event, Pass, Recorder, Scoring, Session, Wave};
use crate::backend::gpu::has_cached_pipelines;
use crate::error::{ErrorKind, Result, run_error};
use crate::experiment::Backend;

/// Under `auto`, GPUs are opened only if the run has more than this long left. An open GPU joins a pass only if the pass has
/// more than `PREPARING_SECONDS` left, which pays for compiling and testing its pipelines.
const OPENING_SECONDS: f64 = 3.0;
/// Replaces `OPENING_SECONDS` when an earlier run has cached its pipelines on disk.
const REOPENING_SECONDS: f64 = 1.5;
const PREPARING_SECONDS: f64 = 1.0;

/// A device that takes part in a pass. `card` is `None` for the CPU.
struct Participant<'e> {
    card: Option<&'e Card>,
    position: Position,
}

impl Session<'_> {
    /// Advances `paused` waves, and then `fresh` streams, until each has done `until` rounds.
    ///
    /// Streams that reach their last round go to the recorder. The rest are returned as waves, to be advanced further.
    pub fn advance(
        &mut self,
        pass: &Pass,
        fresh: Vec<usize>,
        paused: Vec<Wave>,
        until: u32,
        recorder: &mut dyn Recorder,
    ) -> Result<Vec<Wave>> {
        let (engine, sweep) = (self.engine, self.sweep);
        let queue = Queue::new(sweep, pass, fresh, paused);
        let (streams, last) = (queue.streams(), sweep.rounds_on(pass.data).min(pass.last));
        if streams == 0 {
            return Ok(Vec::new());
        }
        engine.interrupter.renew();
        let scoring = pass.held_out.map(|held_out| {
            let design = &pass.grid.design;
            let mut scoring =
                Scoring::of_held_out(held_out, design.has_kernel().then_some(pass.data)).after(design);
            scoring.sorting = sweep.experiment.sorts_scores().then(|| engine.memory() / 8);
            scoring.interrupter = Some(&engine.interrupter);
            scoring
        });
        let backend = if pass.observer.is_some() { Backend::Cpu } else { engine.options.backend };
        let sharing = if backend == Backend::Cpu { 1 } else { queue.sharing(sweep) };
        let schedule = Mutex::new(Schedule::new(queue, std::mem::take(&mut self.used), recorder));
        let (until, scoring, started, changed) =
            (until.min(last), scoring.as_ref(), self.started, Condvar::new());
        let scheduler = Scheduler {
            engine,
            sweep,
            pass,
            until,
            last,
            scoring,
            streams,
            sharing,
            started,
            schedule,
            changed,
        };
        let ended = std::thread::scope(|scope| self.lead(&scheduler, backend, scope));
        self.pass_on_messages(&scheduler);
        let mut schedule = scheduler.schedule();
        self.used = std::mem::take(&mut schedule.used);
        self.suspects.append(&mut schedule.suspects);
        ended?;
        self.done +=
            if until == last { self.cost_of_round(pass) * f64::from(last) * streams as f64 } else { 0.0 };
        Ok(std::mem::take(&mut schedule.queue.arrived))
    }

    /// Feeds the first device on the calling thread, which also reports progress and starts the other devices' threads.
    fn lead<'s>(
        &mut self,
        scheduler: &'s Scheduler,
        backend: Backend,
        scope: &'s Scope<'s, '_>,
    ) -> Result<()> {
        let mut participants = add_first_devices(scheduler, backend)?.into_iter();
        let first =
            participants.next().ok_or_else(|| run_error!("every GPU has failed; use --backend=cpu"))?;
        participants.for_each(|other| drop(scope.spawn(move || feed(scheduler, other, &mut || {}))));
        let (began, mut may_call) = (Instant::now(), backend == Backend::Auto && scheduler.streams > 1);
        let mut look = || {
            let seconds_left = self.report(scheduler);
            if may_call
                && began.elapsed().as_secs_f64() > 2.0 * MEASURING_SECONDS
                && is_worth_gpus(scheduler, seconds_left)
            {
                may_call = false;
                scope.spawn(move || {
                    let cards = scheduler.engine.cards().unwrap_or_default();
                    let participants = scheduler.change(|schedule| add_gpus(scheduler, schedule, cards));
                    participants
                        .into_iter()
                        .for_each(|other| drop(scope.spawn(move || feed(scheduler, other, &mut || {}))));
                });
            }
        };
        feed(scheduler, first, &mut look);
        while let Some(changes) =
            scheduler.change(|schedule| (!schedule.is_over()).then_some(schedule.changes))
        {
            scheduler.wait(changes);
            look();
        }
        // Save before joining the other threads, since one of them may still be compiling shaders.
        let mut schedule = scheduler.schedule();
        let Some(stop) = schedule.stop.clone() else { return Ok(()) };
        if stop.kind != ErrorKind::WrongBits {
            // The error that stopped the pass matters more than a failure to save.
            let _ = schedule.checkpoint(Instant::now());
        }
        Err(stop)
    }

    fn cost_of_round(&self, pass: &Pass) -> f64 {
        self.sweep.typical_cost(pass.grid) / f64::from(self.sweep.rounds_on(pass.data))
    }

    fn pass_on_messages(&mut self, scheduler: &Scheduler) {
        for message in scheduler.change(|schedule| std::mem::take(&mut schedule.messages)) {
            self.tell(match &message {
                Message::Note(note) => Event::Note(note),
                Message::Warning(warning) => Event::Warning(warning),
            });
        }
    }

    /// Reports messages and progress to the observer. Returns the seconds left in the pass and in the whole run.
    fn report(&mut self, scheduler: &Scheduler) -> [f64; 2] {
        self.pass_on_messages(scheduler);
        let (work_left, seconds) = scheduler.change(|schedule| {
            let queued = schedule.queue.work(scheduler.until);
            (schedule.shares.work_left(queued), schedule.shares.seconds_left(queued).unwrap_or(0.0))
        });
        let cost = self.cost_of_round(scheduler.pass);
        let done = cost * (scheduler.streams as f64 * f64::from(scheduler.until) - work_left);
        self.report_progress(done);
        [seconds, seconds * ((self.expected - self.done - done) / (cost * work_left)).max(1.0)]
    }
}

fn is_worth_gpus(scheduler: &Scheduler, [pass, run]: [f64; 2]) -> bool {
    pass > PREPARING_SECONDS && (scheduler.engine.open_gpus().next().is_some() || pays_for_opening(run))
}

/// Whether opening GPUs would speed up a run that has `seconds` left.
pub(super) fn pays_for_opening(seconds: f64) -> bool {
    seconds > OPENING_SECONDS || (seconds > REOPENING_SECONDS && has_cached_pipelines())
}

fn add_gpus<'e>(
    scheduler: &Scheduler<'e>,
    schedule: &mut Schedule,
    cards: &'e [Card],
) -> Vec<Participant<'e>> {
    let room = scheduler.streams - schedule.shares.present().min(scheduler.streams);
    let sound = Vec::from_iter(cards.iter().filter(|card| is_sound(&schedule.used, card)).take(room));
    let share = |card: &'e Card| Participant {
        card: Some(card),
        position: schedule.add_device(scheduler.engine, Some(card)),
    };
    sound.into_iter().map(share).collect()
}

/// Adds the devices that start the pass. Reserves one wave for each GPU that the user selected, however slowly it prepares.
fn add_first_devices<'e>(scheduler: &Scheduler<'e>, backend: Backend) -> Result<Vec<Participant<'e>>> {
    let cards = if matches!(backend, Backend::Gpu | Backend::Both) { scheduler.engine.cards()? } else { &[] };
    let mut schedule = scheduler.schedule();
    let cpu = (backend != Backend::Gpu)
        .then(|| Participant { card: None, position: schedule.add_device(scheduler.engine, None) });
    let cards = add_gpus(scheduler, &mut schedule, cards);
    let piece = schedule.shares.first_piece(scheduler.streams);
    for &Participant { card, position: Position { share, .. } } in &cards {
        let is_slow = card.is_some_and(|card| card.adapter.is_software()) && backend != Backend::Gpu;
        schedule.shares.0[share].reserved_streams =
            if is_slow { piece.min(scheduler.engine.trial_piece(scheduler.pass.grid)) } else { piece };
    }
    Ok(cpu.into_iter().chain(cards).collect())
}

/// Prepares a device, and feeds it until the pass is over.
fn feed(scheduler: &Scheduler, Participant { card, position }: Participant, look: &mut dyn FnMut()) {
    let Position { share, usage } = position;
    let (_leaving, engine) = (Leaving(scheduler, share), scheduler.engine);
    let prepare = |card| Ok((engine.program(card, scheduler.pass, scheduler.sharing)?, engine.host()?));
    let (program, host) = match card.map(prepare).transpose() {
        Ok(prepared) => prepared.unzip(),
        Err(error) => {
            scheduler.heed_interrupt();
            return scheduler.change(|schedule| remove_gpu(schedule, position, error));
        }
    };
    let cpu = engine.cpu.for_pass(engine.room((None, engine.memory())));
    let worker = Worker { scheduler, share, usage, program: program.as_ref(), host: host.unwrap_or(&cpu) };
    Feeder { worker, most: usize::MAX, has_left: false, look }.run_all();
}
