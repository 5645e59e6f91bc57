//! Feeds one device wave after wave from the queue, so that memory stays bounded.

use std::sync::Arc;
use std::thread::ScopedJoinHandle;
use std::time::Instant;

use rayon::prelude::*;

use super::board::{Board, Message, Ticket};
use super::crew::Crew;
use super::memory::WaveSize;
use super::running::{Ended, Halt, Place, Running};
use super::shares::Activity;
use super::{Wave, stream_of};
use crate::backend::Stream;
use crate::error::{Error, ErrorKind, run_error};
use crate::experiment::Backend;
use crate::words::counted;

pub(super) struct Feed<'p, 'b> {
    pub place: Place<'p, 'b>,
    /// The size that a wave last had to shrink to.
    pub most: usize,
    pub has_left: bool,
    /// Is called between strides, and while it waits.
    pub look: &'p mut dyn FnMut(),
}

/// The thread that collects the wave before, and gives it back if that fails.
type Collecting<'t> = Option<ScopedJoinHandle<'t, Result<(), (Ticket, usize, Halt)>>>;

impl<'p, 'b> Feed<'p, 'b> {
    /// Until the pass is over, or the device has failed.
    pub fn run_all(mut self) {
        // A wave borrows its streams until it is collected, so two lists take turns.
        let (mut even, mut odd) = (Vec::new(), Vec::new());
        let mut ended = None;
        while ended.is_some() || !self.has_left {
            let between = self.step(&mut even, ended);
            ended = self.step(&mut odd, between);
        }
    }

    /// Runs the next wave, if there is one, while another thread collects the one `before`.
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
        let (place, crew) = (self.place, self.place.crew);
        let (ticket, wave, size) = match crew.change(|board| self.take(board).ok_or(board.changes)) {
            Ok(taken) => taken,
            Err(changes) => {
                if may_wait && !self.has_left {
                    crew.wait(changes);
                    (self.look)();
                }
                return None;
            }
        };
        let (began, count) = (Instant::now(), wave.streams.len());
        let members = wave.streams.par_iter().map(|&stream| stream_of(crew.sweep, crew.pass.grid, stream));
        place.host.pool.install(|| members.collect_into_vec(streams));
        let ran = Running::load(place, ticket, streams, wave, began)
            .and_then(|running| running.run(self.look, &mut self.most));
        let collected = match ran {
            Ok(Some(ended)) if size.overlaps => return Some(ended),
            Ok(ended) => ended.map_or(Ok(()), Ended::collect),
            Err(halt) => Err((ticket, count, halt)),
        };
        collected.unwrap_or_else(|failed| self.recover(failed));
        None
    }

    /// A piece of the queue that suits the device's rate and its memory.
    fn take(&mut self, board: &mut Board) -> Option<(Ticket, Arc<Wave>, WaveSize)> {
        let Place { crew: Crew { engine, sweep, pass, until, streams, .. }, seat, usage, .. } = self.place;
        let gpu = self.place.gpu();
        self.has_left |= board.is_over() || board.stop.is_some();
        if self.has_left {
            return None;
        }
        let own = &mut board.shares.0[seat];
        (own.activity, own.left, own.reserved) = (Activity::Idle, 0.0, 0);
        let (is_new, owed) = (own.rate.is_none(), std::mem::take(&mut own.owed));
        let (first, rounds) = board.queue.first()?;
        let cap = board.shares.memory(seat, engine.memory());
        let size = engine.wave_size(sweep, pass, (sweep.setting_of(first), *streams), (gpu, cap));
        let size = size.map_err(|error| board.halt(error)).ok()?;
        if size.bytes > cap && board.shares.has_other_busy(seat) {
            return None;
        }
        let (grain, waiting) = (self.place.grain(), (board.queue.streams(), board.queue.work(*until)));
        let mut piece = board.shares.piece(seat, waiting, until.saturating_sub(rounds), grain).max(owed);
        if is_new && gpu.is_some_and(|gpu| gpu.is_software) && engine.options.backend != Backend::Gpu {
            piece = piece.min(engine.trial_piece(pass.grid));
        }
        if piece == 0 {
            return None;
        }
        let (ticket, wave) = board.take(piece.min(size.streams).min(self.most));
        let own = &mut board.shares.0[seat];
        (own.activity, own.reserved) = (Activity::Busy, size.reserved(wave.streams.len()).min(cap));
        own.left = wave.streams.len() as f64 * f64::from(until.saturating_sub(wave.rounds));
        // A replay for an observer is no part of the work that was asked for.
        if pass.observer.is_none() {
            let usage = &mut board.used[usage];
            let note =
                || format!("running on the {}: {}", usage.backend.to_string().to_uppercase(), usage.device);
            board.messages.extend((usage.waves == 0).then(note).map(Message::Note));
            usage.waves += 1;
            usage.touched.extend(wave.streams.iter().filter(|_| gpu.is_some()));
        }
        Some((ticket, wave, size))
    }

    /// Puts a wave of so many streams back, and finds a way to go on if there is one.
    fn recover(&mut self, (ticket, streams, halt): (Ticket, usize, Halt)) {
        let Place { crew, seat, usage, .. } = self.place;
        // An interrupt ends the wait for a slow device, which is no fault of it.
        crew.heed_interrupt();
        crew.change(|board| {
            board.put_back(ticket);
            match (halt, self.place.gpu()) {
                (Halt::Backend(error), Some(gpu)) if streams > 1 && gpu.lacked_room(&error) => {
                    self.most = self.most.min(streams / 2);
                    let waves = counted(self.most, "stream");
                    board.messages.push(Message::Note(format!(
                        "the GPU is short of memory; going on in waves of {waves}"
                    )));
                }
                (Halt::Backend(error), Some(_)) => {
                    self.has_left = true;
                    give_up(board, (seat, usage), error);
                }
                (Halt::Backend(error) | Halt::Host(error), _) => board.halt(error),
            }
        });
    }
}

/// Takes a GPU out of the run. The pass goes on if another device is left, and the GPU's bits are not in doubt.
pub(super) fn give_up(board: &mut Board, (seat, usage): (usize, usize), error: Error) {
    board.leave(seat);
    if error.kind == ErrorKind::Interrupted {
        return board.halt(error);
    }
    let usage = &mut board.used[usage];
    let is_news = usage.failure.replace(error.message().into()).is_none();
    if error.kind == ErrorKind::WrongBits {
        board.suspects.append(&mut usage.touched);
        (usage.streams, usage.stream_rounds) = (0, 0);
        board.halt(error);
    } else if board.shares.present() == 0 && !board.is_over() {
        board.halt(error);
    } else if is_news {
        board.messages.push(Message::Warning(format!("{}. Going on without it", error.message())));
    }
}

/// Gives up a seat when its thread ends, so that nobody waits for one that has panicked.
pub(super) struct Leaving<'c, 'p>(pub &'c Crew<'p>, pub usize);

impl Drop for Leaving<'_, '_> {
    fn drop(&mut self) {
        self.0.change(|board| {
            board.leave(self.1);
            if std::thread::panicking() {
                board.abandon();
                board.halt(run_error!("a thread has panicked; please report this"));
            }
        });
    }
}
