//! The engine's one verb, and the devices that it calls in.

use std::thread::Scope;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::board::{Board, Message};
use super::crew::Crew;
use super::feed::{Feed, Leaving, give_up};
use super::queue::Queue;
use super::resources::Card;
use super::running::{MEASURING_SECONDS, Place};
use super::session::is_sound;
use super::{Event, Pass, Recorder, Scoring, Session, Wave};
use crate::backend::gpu::has_cached_pipelines;
use crate::error::{ErrorKind, Result, run_error};
use crate::experiment::Backend;

/// Under `auto`, GPUs join a run that has long enough left to pay for opening them, and then each pass that pays for
/// its pipelines and their test.
const OPENING_SECONDS: f64 = 3.0;
/// The same, where an earlier run has left its pipelines on disk.
const REOPENING_SECONDS: f64 = 1.5;
const PREPARING_SECONDS: f64 = 1.0;

/// A device with its seat and its usage on the board. The CPU has no card.
type Seated<'e> = (Option<&'e Card>, (usize, usize));

impl Session<'_> {
    /// Advances `paused` waves, and then `fresh` streams, until each has done `until` rounds.
    ///
    /// Those that reach their last round go to the recorder. The others come back as waves, to advance further.
    pub fn advance(
        &mut self,
        pass: &Pass,
        (fresh, paused): (Vec<usize>, Vec<Wave>),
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
            let mut scoring =
                Scoring::after(&pass.grid.design, pass.data, &held_out.examples).knowing(held_out.known());
            scoring.sorting = sweep.experiment.sorts_scores().then(|| engine.memory() / 8);
            scoring
        });
        let backend = if pass.observer.is_some() { Backend::Cpu } else { engine.options.backend };
        let sharing = if backend == Backend::Cpu { 1 } else { queue.sharing(sweep) };
        let board = Mutex::new(Board::new(queue, std::mem::take(&mut self.used), recorder));
        let (until, scoring, started, changed) =
            (until.min(last), scoring.as_ref(), self.started, Condvar::new());
        let crew =
            Crew { engine, sweep, pass, until, last, scoring, streams, sharing, started, board, changed };
        let ended = std::thread::scope(|scope| self.lead(&crew, backend, scope));
        self.pass_on_messages(&crew);
        let mut board = crew.board();
        self.used = std::mem::take(&mut board.used);
        self.suspects.append(&mut board.suspects);
        ended?;
        self.done +=
            if until == last { self.cost_of_round(pass) * f64::from(last) * streams as f64 } else { 0.0 };
        Ok(std::mem::take(&mut board.queue.arrived))
    }

    /// Feeds the first device on this thread, which also reports progress and calls in the others.
    fn lead<'s>(&mut self, crew: &'s Crew, backend: Backend, scope: &'s Scope<'s, '_>) -> Result<()> {
        let mut seated = seat_from_the_start(crew, backend)?.into_iter();
        let first = seated.next().ok_or_else(|| run_error!("every GPU has failed; use --backend=cpu"))?;
        seated.for_each(|other| drop(scope.spawn(move || feed(crew, other, &mut || {}))));
        let (began, mut may_call) = (Instant::now(), backend == Backend::Auto && crew.streams > 1);
        let mut look = || {
            let seconds_left = self.report(crew);
            if may_call
                && began.elapsed().as_secs_f64() > 2.0 * MEASURING_SECONDS
                && is_worth_gpus(crew, seconds_left)
            {
                may_call = false;
                scope.spawn(move || {
                    let cards = crew.engine.cards().unwrap_or_default();
                    let seated = crew.change(|board| seat_cards(crew, board, cards));
                    seated
                        .into_iter()
                        .for_each(|other| drop(scope.spawn(move || feed(crew, other, &mut || {}))));
                });
            }
        };
        feed(crew, first, &mut look);
        while let Some(changes) = crew.change(|board| (!board.is_over()).then_some(board.changes)) {
            crew.wait(changes);
            look();
        }
        // Another thread may still be compiling, which must not hold up the saving.
        let mut board = crew.board();
        let Some(stop) = board.stop.clone() else { return Ok(()) };
        if stop.kind != ErrorKind::WrongBits {
            // The cause matters more than a failure to save.
            let _ = board.checkpoint(Instant::now());
        }
        Err(stop)
    }

    fn cost_of_round(&self, pass: &Pass) -> f64 {
        self.sweep.typical_cost(pass.grid) / f64::from(self.sweep.rounds_on(pass.data))
    }

    fn pass_on_messages(&mut self, crew: &Crew) {
        for message in crew.change(|board| std::mem::take(&mut board.messages)) {
            self.tell(match &message {
                Message::Note(note) => Event::Note(note),
                Message::Warning(warning) => Event::Warning(warning),
            });
        }
    }

    /// Tells the observer how it is going, and gives the seconds that the pass and the run have left.
    fn report(&mut self, crew: &Crew) -> [f64; 2] {
        self.pass_on_messages(crew);
        let (work_left, seconds) = crew.change(|board| {
            let queued = board.queue.work(crew.until);
            (board.shares.work_left(queued), board.shares.seconds_left(queued).unwrap_or(0.0))
        });
        let cost = self.cost_of_round(crew.pass);
        let done = cost * (crew.streams as f64 * f64::from(crew.until) - work_left);
        self.report_progress(done);
        [seconds, seconds * ((self.expected - self.done - done) / (cost * work_left)).max(1.0)]
    }
}

fn is_worth_gpus(crew: &Crew, [pass, run]: [f64; 2]) -> bool {
    pass > PREPARING_SECONDS && (crew.engine.open_gpus().next().is_some() || pays_for_opening(run))
}

/// Whether a run with so many `seconds` to go gains from opening GPUs.
pub(super) fn pays_for_opening(seconds: f64) -> bool {
    seconds > OPENING_SECONDS || (seconds > REOPENING_SECONDS && has_cached_pipelines())
}

fn seat_cards<'e>(crew: &Crew<'e>, board: &mut Board, cards: &'e [Card]) -> Vec<Seated<'e>> {
    let room = crew.streams - board.shares.present().min(crew.streams);
    let sound = Vec::from_iter(cards.iter().filter(|card| is_sound(&board.used, card)).take(room));
    let seat = |card: &'e Card| (Some(card), board.seat(Some(card.number), crew.engine.describe(Some(card))));
    sound.into_iter().map(seat).collect()
}

/// GPUs that the user asked for are each kept a piece, however long they take to prepare.
fn seat_from_the_start<'e>(crew: &Crew<'e>, backend: Backend) -> Result<Vec<Seated<'e>>> {
    let cards = if matches!(backend, Backend::Gpu | Backend::Both) { crew.engine.cards()? } else { &[] };
    let mut board = crew.board();
    let cpu = (backend != Backend::Gpu).then(|| (None, board.seat(None, crew.engine.describe(None))));
    let cards = seat_cards(crew, &mut board, cards);
    let piece = board.shares.first_piece(crew.streams);
    for &(card, (seat, _)) in &cards {
        let is_slow = card.is_some_and(|card| card.adapter.is_software()) && backend != Backend::Gpu;
        board.shares.0[seat].owed =
            if is_slow { piece.min(crew.engine.trial_piece(crew.pass.grid)) } else { piece };
    }
    Ok(cpu.into_iter().chain(cards).collect())
}

/// Prepares a device, and feeds it until the pass is over.
fn feed(crew: &Crew, (card, (seat, usage)): Seated, look: &mut dyn FnMut()) {
    let (_leaving, engine) = (Leaving(crew, seat), crew.engine);
    let prepare = |card| Ok((engine.program(card, crew.pass, crew.sharing)?, engine.host()?));
    let (program, host) = match card.map(prepare).transpose() {
        Ok(prepared) => prepared.unzip(),
        Err(error) => {
            crew.heed_interrupt();
            return crew.change(|board| give_up(board, (seat, usage), error));
        }
    };
    let cpu = engine.cpu.for_pass(engine.room((None, engine.memory())));
    let place = Place { crew, seat, usage, program: program.as_ref(), host: host.unwrap_or(&cpu) };
    Feed { place, most: usize::MAX, has_left: false, look }.run_all();
}
