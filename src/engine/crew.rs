//! A pass while it runs, as every device's thread sees it.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::board::Board;
use super::{Engine, Pass, Scoring};
use crate::experiment::Sweep;

/// A waiting thread looks up this often, for progress and interrupts.
const LOOK: Duration = Duration::from_millis(100);

pub(super) struct Crew<'p> {
    pub engine: &'p Engine,
    pub sweep: &'p Sweep,
    pub pass: &'p Pass<'p>,
    /// The round to reach, and the streams' last.
    pub until: u32,
    pub last: u32,
    pub scoring: Option<&'p Scoring<'p>>,
    /// As many as the queue started with.
    pub streams: usize,
    /// The mean number of them on one order.
    pub sharing: usize,
    /// When the run began.
    pub started: Instant,
    pub board: Mutex<Board<'p>>,
    pub changed: Condvar,
}

impl<'p> Crew<'p> {
    pub fn board(&self) -> MutexGuard<'_, Board<'p>> {
        self.board.lock()
    }

    /// Works on the board, and wakes the waiting devices if that was news to them.
    pub fn change<T>(&self, work: impl FnOnce(&mut Board<'p>) -> T) -> T {
        let mut board = self.board();
        let (before, result) = (board.changes, work(&mut board));
        if board.changes != before {
            self.changed.notify_all();
        }
        result
    }

    /// Until the board has had more than `changes`, or for a moment.
    pub fn wait(&self, changes: u64) {
        self.changed.wait_while_for(&mut self.board(), |board| board.changes == changes, LOOK);
        self.heed_interrupt();
    }

    pub fn heed_interrupt(&self) {
        if let Err(interruption) = self.engine.check_interrupt() {
            self.change(|board| board.halt(interruption));
        }
    }
}
