//! The state that the devices of a pass share: the queue, the waves in progress, and the recorder.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::loaded::Findings;
use super::memory::TILE_STREAMS;
use super::queue::Queue;
use super::resources::Card;
use super::shares::{Activity, Share, Shares};
use super::{Engine, Pass, Recorder, Scoring, Usage, Wave};
use crate::error::{Error, ErrorKind, Result};
use crate::experiment::Sweep;

/// A waiting thread wakes this often, to report progress and check for interrupts.
const LOOK: Duration = Duration::from_millis(100);

pub(super) struct Scheduler<'p> {
    pub engine: &'p Engine,
    pub sweep: &'p Sweep,
    pub pass: &'p Pass<'p>,
    /// The round to advance to, and the round at which streams finish.
    pub until: u32,
    pub last: u32,
    pub scoring: Option<&'p Scoring<'p>>,
    /// The number of streams that the queue started with.
    pub streams: usize,
    /// The mean number of consecutive streams that share an order.
    pub sharing: usize,
    /// When the run began.
    pub started: Instant,
    pub schedule: Mutex<Schedule<'p>>,
    pub changed: Condvar,
}

impl<'p> Scheduler<'p> {
    pub fn schedule(&self) -> MutexGuard<'_, Schedule<'p>> {
        self.schedule.lock()
    }

    /// Runs `work` on the locked schedule, and wakes the waiting devices if `changes` has gone up.
    pub fn change<T>(&self, work: impl FnOnce(&mut Schedule<'p>) -> T) -> T {
        let mut schedule = self.schedule();
        let (before, result) = (schedule.changes, work(&mut schedule));
        if schedule.changes != before {
            self.changed.notify_all();
        }
        result
    }

    /// Blocks until the schedule's change counter differs from `changes`, or for at most [`LOOK`].
    pub fn wait(&self, changes: u64) {
        self.changed.wait_while_for(&mut self.schedule(), |schedule| schedule.changes == changes, LOOK);
        self.heed_interrupt();
    }

    /// The most streams to score before any is recorded: a second's work or so, in whole tiles for every thread.
    pub fn scored_together(&self) -> usize {
        const MULTIPLY_ADDS: f64 = 2e10;
        /// What it costs to sort or weigh one score.
        const OBSERVED: f64 = 400.0;
        let Some((scoring, held_out)) = self.scoring.zip(self.pass.held_out) else { return usize::MAX };
        let round = self.sweep.typical_cost(self.pass.grid) / f64::from(self.sweep.rounds_on(self.pass.data));
        let row = round + if scoring.needs_every_round() { OBSERVED } else { 0.0 };
        let fitting = MULTIPLY_ADDS / (row * f64::from(held_out.examples.len().max(1)));
        (fitting.ceil() as usize).max(1).next_multiple_of(TILE_STREAMS as usize * self.engine.cpu.threads())
    }

    pub fn heed_interrupt(&self) {
        if let Err(interruption) = self.engine.check_interrupt() {
            self.change(|schedule| schedule.halt(interruption));
        }
    }
}

/// Identifies a wave while a device holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WaveId(usize);

/// A message queued for the calling thread, the only thread that may call the observer.
pub(super) enum Message {
    Note(String),
    Warning(String),
}

/// A device's indices in the schedule's `shares`, which last for a pass, and `used`, which lasts for the run.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub share: usize,
    pub usage: usize,
}

struct Held {
    /// The wave as last saved, from which any device can resume it.
    wave: Arc<Wave>,
    /// The pending checkpoint is waiting for this wave to save its state.
    is_awaited: bool,
    is_running: bool,
}

pub(super) struct Schedule<'b> {
    pub queue: Queue,
    pub shares: Shares,
    pub used: Vec<Usage>,
    pub messages: Vec<Message>,
    /// Why the pass must end.
    pub stop: Option<Error>,
    /// Counts the changes that should wake a waiting device.
    pub changes: u64,
    pub suspects: Vec<usize>,
    recorder: &'b mut dyn Recorder,
    held: BTreeMap<WaveId, Held>,
    next_id: usize,
    /// When the pending checkpoint, if there is one, became due.
    gathering: Option<Instant>,
}

impl<'b> Schedule<'b> {
    pub fn new(queue: Queue, used: Vec<Usage>, recorder: &'b mut dyn Recorder) -> Self {
        let (shares, messages, stop, changes, suspects, held, next_id, gathering) = Default::default();
        Self { queue, shares, used, messages, stop, changes, suspects, recorder, held, next_id, gathering }
    }

    /// Adds a GPU to the pass, or the CPU if `card` is `None`.
    pub fn add_device(&mut self, engine: &Engine, card: Option<&Card>) -> Position {
        let ((backend, device), card) = (engine.describe(card), card.map(|card| card.number));
        let known = self.used.iter().position(|usage| usage.card == card);
        self.used.extend(known.is_none().then(|| Usage { card, backend, device, ..Usage::default() }));
        self.shares.0.push(Share::default());
        Position { share: self.shares.0.len() - 1, usage: known.unwrap_or(self.used.len() - 1) }
    }

    pub fn leave(&mut self, share: usize) {
        self.shares.0[share] = Share { activity: Activity::Gone, ..Share::default() };
        self.changes += 1;
    }

    /// True when no device holds a wave, and none will take another.
    pub fn is_over(&self) -> bool {
        self.held.is_empty() && (self.stop.is_some() || self.queue.first().is_none())
    }

    /// Stops the pass. The first cause is kept, except that a failed audit overrides any other.
    pub fn halt(&mut self, cause: Error) {
        if self
            .stop
            .as_ref()
            .is_none_or(|stop| stop.kind != ErrorKind::WrongBits && cause.kind == ErrorKind::WrongBits)
        {
            self.stop = Some(cause);
        }
        self.changes += 1;
    }

    pub fn take(&mut self, streams: usize) -> (WaveId, Arc<Wave>) {
        let (id, wave) = (WaveId(self.next_id), Arc::new(self.queue.take(streams)));
        self.next_id += 1;
        self.held.insert(id, Held { wave: wave.clone(), is_awaited: false, is_running: true });
        (id, wave)
    }

    /// Replaces the saved copy from which a wave can be resumed.
    pub fn update(&mut self, id: WaveId, wave: Arc<Wave>) {
        self.held.entry(id).and_modify(|held| held.wave = wave);
    }

    fn release(&mut self, id: WaveId) -> Arc<Wave> {
        self.changes += 1;
        self.held.remove(&id).map(|held| held.wave).unwrap_or_default()
    }

    pub fn put_back(&mut self, id: WaveId) {
        let wave = Arc::unwrap_or_clone(self.release(id));
        self.queue.put_back(wave);
    }

    pub fn restart(&mut self, streams: &[usize]) {
        self.changes += 1;
        self.queue.start_again(streams);
    }

    pub fn arrive(&mut self, id: WaveId) {
        let wave = Arc::unwrap_or_clone(self.release(id));
        self.queue.arrived.push(wave);
    }

    /// Notes that a wave has done all its rounds, so that no checkpoint waits for it.
    pub fn end(&mut self, id: WaveId) {
        self.held.entry(id).and_modify(|held| (held.is_running, held.is_awaited) = (false, false));
    }

    pub fn finish(&mut self, id: WaveId, findings: Findings) {
        for (&stream, (outcome, learnt)) in self.release(id).streams.iter().zip(findings) {
            self.recorder.finish(stream, outcome, learnt);
        }
    }

    /// Forgets all the waves that devices hold. Used when a thread has panicked.
    pub fn abandon(&mut self) {
        self.held.clear();
    }

    fn gather_if_due(&mut self) {
        if self.gathering.is_none() && self.recorder.is_checkpoint_due() {
            self.gathering = Some(Instant::now());
            self.held.values_mut().for_each(|held| held.is_awaited = held.is_running);
        }
    }

    /// Whether a pending checkpoint is waiting for this wave.
    pub fn awaits(&mut self, id: WaveId) -> bool {
        self.gather_if_due();
        self.held.get(&id).is_some_and(|held| held.is_awaited)
    }

    /// Stops waiting for the wave `answered`, if given. Writes the pending checkpoint once it waits for no wave.
    pub fn checkpoint_if_ready(&mut self, answered: Option<WaveId>) -> Result<()> {
        self.gather_if_due();
        answered.and_then(|id| self.held.get_mut(&id)).into_iter().for_each(|held| held.is_awaited = false);
        let is_ready = self.stop.is_none() && !self.held.values().any(|held| held.is_awaited);
        self.gathering.take_if(|_| is_ready).map_or(Ok(()), |began| self.checkpoint(began))
    }

    pub fn checkpoint(&mut self, began: Instant) -> Result<()> {
        let waves = self.held.values().map(|held| &*held.wave).chain(self.queue.under_way());
        self.recorder.checkpoint(&Vec::from_iter(waves.filter(|wave| wave.rounds > 0)), began)
    }
}
