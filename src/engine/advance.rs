//! The engine's one verb.

use super::feed::Feed;
use super::queue::Queue;
use super::{Pass, Recorder, Scoring, Session, Wave};
use crate::error::Result;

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
        let queue = Queue::new(self.sweep, pass, fresh, paused);
        if queue.streams() == 0 {
            return Ok(Vec::new());
        }
        let mut program = None;
        if !self.gpu_failed && pass.observer.is_none() {
            match self.engine.gpu_for(self.sweep, pass, queue.streams(), || queue.sharing(self.sweep)) {
                Ok(ready) => program = ready,
                Err(error) => self.fall_back(error)?,
            }
        }
        let scoring = pass.held_out.map(|held| Scoring::after(&pass.grid.design, pass.data, &held.examples));
        let (streams, scoring, program) = (queue.streams(), scoring.as_ref(), program.as_ref());
        let last = self.sweep.rounds_on(pass.data);
        Feed { session: self, pass, until: until.min(last), last, scoring, program, streams, queue, recorder }
            .run_all()
    }
}
