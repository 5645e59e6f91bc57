//! One wave on one device, from stride to stride: when it is saved, shrunk or audited.

use std::sync::Arc;
use std::time::Instant;

use super::Wave;
use super::audit::{Audit, allowance};
use super::board::Ticket;
use super::crew::Crew;
use super::loaded::Loaded;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Gpu, Program};
use crate::backend::{Processor, Stream};
use crate::error::{Error, ErrorKind, Result};

/// A rate from less time than this may be far off.
pub(super) const MEASURING_SECONDS: f64 = 0.1;

/// A device in a pass.
#[derive(Clone, Copy)]
pub(super) struct Place<'p, 'b> {
    pub crew: &'p Crew<'b>,
    /// Where the board has its seat and its usage.
    pub seat: usize,
    pub usage: usize,
    /// `None` on the CPU.
    pub program: Option<&'p Program<'p>>,
    /// The CPU itself, or the threads that serve a GPU.
    pub host: &'p Cpu,
}

impl<'p> Place<'p, '_> {
    pub fn gpu(self) -> Option<&'p Gpu> {
        self.program.map(|program| program.gpu)
    }

    pub fn grain(self) -> usize {
        self.crew.engine.grain(self.crew.pass.grid, self.gpu().is_some())
    }

    /// Spends time on an audit, and says whether any is left.
    fn auditing(self, work: impl FnOnce() -> Result<()>) -> Result<bool> {
        let began = Instant::now();
        work()?;
        let spent = &mut self.crew.board().used[self.usage].auditing;
        *spent += began.elapsed();
        Ok(*spent < allowance(self.crew.started, self.crew.engine.options.tuning.audit_percent))
    }
}

/// Why a wave did not end.
pub(super) enum Halt {
    Backend(Error),
    Host(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Backend(error)
    }
}

pub(super) struct Running<'s, 'b> {
    place: Place<'s, 'b>,
    ticket: Ticket,
    loaded: Loaded<'s>,
    audit: Option<Audit<'s>>,
    /// When it was taken, and the stream-rounds since.
    began: Instant,
    work: u64,
}

/// A wave whose rounds have all been handed to its backend.
pub(super) struct Ended<'s, 'b>(Running<'s, 'b>);

impl<'s, 'b> Running<'s, 'b> {
    pub fn load(
        place: Place<'s, 'b>,
        ticket: Ticket,
        streams: &'s [Stream],
        wave: Arc<Wave>,
        began: Instant,
    ) -> Result<Self, Halt> {
        let (pass, tuning) = (place.crew.pass, place.crew.engine.options.tuning);
        let processor = place.program.map_or(place.host as &dyn Processor, |program| program);
        let (loaded, mut audit) = (Loaded::new(processor, pass, streams, &wave)?, None);
        let is_next = || place.crew.board().used[place.usage].waves > tuning.unaudited.unwrap_or(0);
        if let Some(gpu) = place.gpu().filter(|_| is_next())
            && place.auditing(|| Ok(()))?
        {
            place.auditing(|| {
                Audit::new(gpu, place.host, pass, streams, &wave).map(|new| audit = Some(new))
            })?;
            place.crew.board().used[place.usage].audited_waves += 1;
        }
        Ok(Self { place, ticket, loaded, audit, began, work: 0 })
    }

    /// Runs as far as was asked, or gives the wave back. `most` learns of the size that it shrinks to.
    pub fn run(mut self, look: &mut dyn FnMut(), most: &mut usize) -> Result<Option<Ended<'s, 'b>>, Halt> {
        let (crew, ticket) = (self.place.crew, self.ticket);
        while self.loaded.rounds < crew.until {
            self.stride()?;
            look();
            crew.heed_interrupt();
            let (count, (kept, is_stopping, is_asked)) = (self.loaded.numbers.len(), self.review());
            let is_due = is_asked && self.loaded.is_worth_saving(crew.until);
            let reloads = kept < count || crew.engine.options.tuning.reload;
            let saved = (reloads || is_due || is_stopping).then(|| self.save(kept)).transpose()?;
            if kept < count {
                // The others start again later, since their state would take the memory.
                *most = kept.min(*most);
                crew.change(|board| board.restart(&self.loaded.numbers[kept..]));
            }
            if is_asked {
                crew.board().checkpoint_if_ready(Some(ticket)).map_err(Halt::Host)?;
            }
            if is_stopping {
                drop((saved, self));
                crew.change(|board| board.put_back(ticket));
                return Ok(None);
            }
            if let Some(wave) = saved.filter(|_| reloads) {
                self.audit.take_if(|audit| audit.is_beyond(kept));
                self.loaded = self.loaded.reload(&wave)?;
            }
        }
        if crew.until < crew.last {
            self.save(self.loaded.numbers.len())?;
            crew.change(|board| board.arrive(ticket));
            return Ok(None);
        }
        crew.board().end(ticket);
        Ok(Some(Ended(self)))
    }

    fn stride(&mut self) -> Result<()> {
        let (place @ Place { crew, .. }, from) = (self.place, self.loaded.rounds);
        let took = self.loaded.advance(crew.until)?;
        let (rounds, streams) = (self.loaded.rounds, self.loaded.numbers.len() as u64);
        if let Some(audit) = &mut self.audit
            && !place.auditing(|| audit.follow(rounds))?
            && rounds < crew.until
        {
            audit.check_tally(&mut self.loaded)?;
            self.audit = None;
        }
        let (work, mut board) = (streams * u64::from(rounds - from), crew.board());
        self.work += work;
        board.used[place.usage].advancing += took;
        board.used[place.usage].stream_rounds += if crew.pass.observer.is_none() { work } else { 0 };
        let (seat, seconds) = (&mut board.shares.0[place.seat], self.began.elapsed().as_secs_f64());
        seat.left = streams as f64 * f64::from(crew.until - rounds);
        if seat.rate.is_none() || seconds > MEASURING_SECONDS || rounds == crew.until {
            seat.rate = Some(self.work as f64 / seconds);
        }
        Ok(())
    }

    /// The streams that may go on, whether the pass is stopping, and whether a checkpoint waits for them.
    fn review(&self) -> (usize, bool, bool) {
        let (Place { crew, seat, .. }, engine) = (self.place, self.place.crew.engine);
        let (streams, left) = (self.loaded.numbers.len(), crew.until - self.loaded.rounds);
        let now = self.loaded.footprint();
        crew.change(|board| {
            let cap = engine.memory() / board.shares.present().max(1) as u64;
            board.shares.0[seat].reserved = board.shares.0[seat].reserved.min(cap);
            let fitting = engine.streams_that_fit(streams, now, (self.place.gpu(), cap));
            let kept = fitting.map_err(|error| board.halt(error)).unwrap_or(streams);
            // A wave that has done its rounds is collected, whatever its size.
            (
                if left > 0 { kept } else { streams },
                board.stop.is_some(),
                left > 0 && board.awaits(self.ticket),
            )
        })
    }

    /// Makes this round the point from which the first `kept` streams could go on elsewhere.
    fn save(&mut self, kept: usize) -> Result<Arc<Wave>> {
        let crew = self.place.crew;
        // Reading from the CPU cannot fail, so the earlier copy need not take memory meanwhile.
        if self.place.gpu().is_none() {
            crew.board().update(self.ticket, Wave::fresh(&self.loaded.numbers).into());
        }
        let wave = Arc::new(self.loaded.save(kept)?);
        self.audit.as_mut().map_or(Ok(()), |audit| audit.check_state(&wave))?;
        crew.board().update(self.ticket, wave.clone());
        Ok(wave)
    }
}

impl Ended<'_, '_> {
    /// Records the wave's findings. An error comes with the wave's ticket and size.
    pub fn collect(self) -> Result<(), (Ticket, usize, Halt)> {
        let Running { place, ticket, loaded, audit, .. } = self.0;
        let (crew, streams) = (place.crew, loaded.numbers.len());
        let failed = |error: Error| (ticket, streams, Halt::Backend(error));
        let findings = loaded.conclude(crew.scoring, place.host).map_err(failed)?;
        if let Some(audit) = audit {
            place.auditing(|| audit.check_outcome(&findings, crew.scoring, place.host)).map_err(failed)?;
        }
        crew.change(|board| {
            // It may have been running when the device failed an audit.
            if board.stop.as_ref().is_some_and(|stop| stop.kind == ErrorKind::WrongBits) {
                return board.put_back(ticket);
            }
            board.used[place.usage].streams += if crew.pass.observer.is_none() { streams } else { 0 };
            board.finish(ticket, findings);
            board.checkpoint_if_ready(None).unwrap_or_else(|error| board.halt(error));
        });
        Ok(())
    }
}
