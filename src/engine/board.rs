//! What the devices of a pass have in common: the queue, the waves that they hold, and the recorder.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::loaded::Findings;
use super::queue::Queue;
use super::shares::{Activity, Seat, Shares};
use super::{Recorder, Usage, Wave};
use crate::error::{Error, ErrorKind, Result};
use crate::experiment::Backend;

/// Names a wave while a device holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(usize);

/// For the thread that called, which alone may tell the observer.
pub(super) enum Message {
    Note(String),
    Warning(String),
}

struct Held {
    /// At the last point from which it could go on elsewhere.
    wave: Arc<Wave>,
    /// The checkpoint that is due waits for its present state.
    is_awaited: bool,
    is_running: bool,
}

pub(super) struct Board<'b> {
    pub queue: Queue,
    pub shares: Shares,
    pub used: Vec<Usage>,
    pub messages: Vec<Message>,
    /// Why the pass must end.
    pub stop: Option<Error>,
    /// Counts the changes that a waiting device should look at.
    pub changes: u64,
    pub suspects: Vec<usize>,
    recorder: &'b mut dyn Recorder,
    held: BTreeMap<Ticket, Held>,
    tickets: usize,
    /// When the checkpoint that is being gathered fell due.
    gathering: Option<Instant>,
}

impl<'b> Board<'b> {
    pub fn new(queue: Queue, used: Vec<Usage>, recorder: &'b mut dyn Recorder) -> Self {
        let (shares, messages, stop, changes, suspects, held, tickets, gathering) = Default::default();
        Self { queue, shares, used, messages, stop, changes, suspects, recorder, held, tickets, gathering }
    }

    /// Gives a device a seat, and says which, and where its usage is.
    pub fn seat(&mut self, card: Option<usize>, description: (Backend, String)) -> (usize, usize) {
        let known = self.used.iter().position(|usage| usage.card == card);
        self.used.extend(known.is_none().then(|| Usage::new(card, description)));
        self.shares.0.push(Seat::default());
        (self.shares.0.len() - 1, known.unwrap_or(self.used.len() - 1))
    }

    pub fn leave(&mut self, seat: usize) {
        self.shares.0[seat] = Seat { activity: Activity::Gone, ..Seat::default() };
        self.changes += 1;
    }

    /// No wave is out, and none will be taken.
    pub fn is_over(&self) -> bool {
        self.held.is_empty() && (self.stop.is_some() || self.queue.first().is_none())
    }

    /// The first cause counts, but nothing may hide a failed audit.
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

    pub fn take(&mut self, streams: usize) -> (Ticket, Arc<Wave>) {
        let (ticket, wave) = (Ticket(self.tickets), Arc::new(self.queue.take(streams)));
        self.tickets += 1;
        self.held.insert(ticket, Held { wave: wave.clone(), is_awaited: false, is_running: true });
        (ticket, wave)
    }

    /// Replaces the point from which a wave could go on.
    pub fn update(&mut self, ticket: Ticket, wave: Arc<Wave>) {
        self.held.entry(ticket).and_modify(|held| held.wave = wave);
    }

    fn release(&mut self, ticket: Ticket) -> Arc<Wave> {
        self.changes += 1;
        self.held.remove(&ticket).map(|held| held.wave).unwrap_or_default()
    }

    pub fn put_back(&mut self, ticket: Ticket) {
        let wave = Arc::unwrap_or_clone(self.release(ticket));
        self.queue.put_back(wave);
    }

    pub fn restart(&mut self, streams: &[usize]) {
        self.changes += 1;
        self.queue.start_again(streams);
    }

    pub fn arrive(&mut self, ticket: Ticket) {
        let wave = Arc::unwrap_or_clone(self.release(ticket));
        self.queue.arrived.push(wave);
    }

    /// A wave has done its rounds, so no checkpoint waits for it.
    pub fn end(&mut self, ticket: Ticket) {
        self.held.entry(ticket).and_modify(|held| (held.is_running, held.is_awaited) = (false, false));
    }

    pub fn finish(&mut self, ticket: Ticket, findings: Findings) {
        for (&stream, (outcome, function)) in self.release(ticket).streams.iter().zip(findings) {
            self.recorder.finish(stream, outcome, function);
        }
    }

    /// Drops every wave that a device still held when its thread panicked.
    pub fn abandon(&mut self) {
        self.held.clear();
    }

    fn gather_if_due(&mut self) {
        if self.gathering.is_none() && self.recorder.is_checkpoint_due() {
            self.gathering = Some(Instant::now());
            self.held.values_mut().for_each(|held| held.is_awaited = held.is_running);
        }
    }

    /// Whether a checkpoint is due that waits for this wave.
    pub fn awaits(&mut self, ticket: Ticket) -> bool {
        self.gather_if_due();
        self.held.get(&ticket).is_some_and(|held| held.is_awaited)
    }

    /// Takes a wave's answer, if it is one, and writes the checkpoint that is due once all have answered.
    pub fn checkpoint_if_ready(&mut self, answered: Option<Ticket>) -> Result<()> {
        self.gather_if_due();
        answered
            .and_then(|ticket| self.held.get_mut(&ticket))
            .into_iter()
            .for_each(|held| held.is_awaited = false);
        let is_ready = self.stop.is_none() && !self.held.values().any(|held| held.is_awaited);
        self.gathering.take_if(|_| is_ready).map_or(Ok(()), |began| self.checkpoint(began))
    }

    pub fn checkpoint(&mut self, began: Instant) -> Result<()> {
        let waves = self.held.values().map(|held| &*held.wave).chain(self.queue.under_way());
        self.recorder.checkpoint(&Vec::from_iter(waves.filter(|wave| wave.rounds > 0)), began)
    }
}
