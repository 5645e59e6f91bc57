//! How devices share a pass: who takes how much, and who gives a wave back. Work is counted in stream-rounds.

/// A piece is half of what a device could do before the end, until that is so near.
const LAST_PIECE_SECONDS: f64 = 0.25;
/// Less of a gain is not worth moving a wave for.
const LEAST_GAIN_SECONDS: f64 = 0.05;
/// A wave is divided with an idle device if it has so long to go.
const DIVIDING_SECONDS: f64 = 2.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Activity {
    /// It is being opened, or its shaders compiled.
    #[default]
    Preparing,
    Idle,
    Busy,
    Gone,
}

/// One device's place in a pass.
#[derive(Debug, Clone, Default)]
pub(super) struct Seat {
    pub activity: Activity,
    /// On its latest wave: work a second, and for a GPU the seconds that one round takes however few the streams.
    pub rate: Option<f64>,
    pub latency: f64,
    /// What its wave has left.
    pub left: f64,
    /// Streams that are kept for it while it prepares.
    pub owed: usize,
    /// It was too slow, and works again only if no other is left.
    pub has_yielded: bool,
    /// The bytes that its waves may come to.
    pub reserved: u64,
}

impl Seat {
    fn seconds_for(&self, streams: usize, rounds: u32) -> Option<f64> {
        Some(f64::from(rounds) * self.latency.max(streams as f64 / self.rate?))
    }

    fn takes_part(&self) -> bool {
        self.activity != Activity::Gone && !self.has_yielded
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    Keep,
    /// An idle device would end the wave far sooner.
    Yield,
    /// An idle device could take a part of it.
    Divide,
}

#[derive(Debug, Default)]
pub(super) struct Shares(pub Vec<Seat>);

impl Shares {
    fn others(&self, seat: usize) -> impl Iterator<Item = &Seat> {
        self.0.iter().enumerate().filter(move |&(at, _)| at != seat).map(|(_, other)| other)
    }

    pub fn present(&self) -> usize {
        self.0.iter().filter(|seat| seat.activity != Activity::Gone).count()
    }

    pub fn work_left(&self, queued: f64) -> f64 {
        queued + self.0.iter().map(|seat| seat.left).sum::<f64>()
    }

    /// Until the `queued` work and all that is running is done, at the rates known.
    pub fn seconds_left(&self, queued: f64) -> Option<f64> {
        let rate: f64 = self.0.iter().filter(|seat| seat.takes_part()).filter_map(|seat| seat.rate).sum();
        (rate > 0.0).then(|| self.work_left(queued) / rate)
    }

    /// What a device starts on, before it has a rate.
    pub fn first_piece(&self, waiting: usize) -> usize {
        waiting.div_ceil(2 * self.present().max(1))
    }

    /// How many of the `waiting` streams a device takes, in whole grains. The first have `rounds` to go.
    pub fn piece(&self, seat: usize, (waiting, queued): (usize, f64), rounds: u32, grain: usize) -> usize {
        let own = &self.0[seat];
        if !self.others(seat).any(Seat::takes_part) {
            return waiting;
        }
        let wanted = match own.rate.zip(self.seconds_left(queued)) {
            _ if own.has_yielded => 0,
            None => self.first_piece(waiting),
            Some((rate, left)) => (rate * (left / 2.0).max(left.min(LAST_PIECE_SECONDS))
                / f64::from(rounds.max(1)))
            .ceil() as usize,
        };
        let owed: usize = self.others(seat).map(|other| other.owed).sum();
        wanted.min(waiting).next_multiple_of(grain).min(waiting.saturating_sub(owed))
    }

    /// The part of `cap` that a device's next wave may take: an even share, of what the others have left.
    pub fn memory(&self, seat: usize, cap: u64) -> u64 {
        let taken = self.others(seat).fold(0, |sum, other| other.reserved.saturating_add(sum));
        (cap / self.present().max(1) as u64).min(cap.saturating_sub(taken))
    }

    pub fn has_other_busy(&self, seat: usize) -> bool {
        self.others(seat).any(|other| other.activity == Activity::Busy)
    }

    /// What becomes of a running wave once the queue is empty. `moving` is the time to save it and load it again.
    pub fn review(&self, seat: usize, (streams, rounds): (usize, u32), grain: usize, moving: f64) -> Move {
        let own = &self.0[seat];
        let Some(left) = own.seconds_for(streams, rounds) else { return Move::Keep };
        let idle =
            || self.others(seat).filter(|other| other.activity == Activity::Idle && !other.has_yielded);
        let is_faster = |other: &Seat| {
            other
                .seconds_for(streams, rounds)
                .is_some_and(|theirs| 2.0 * (theirs + moving) + LEAST_GAIN_SECONDS < left)
        };
        let would_help =
            |other: &Seat| other.seconds_for(streams / 4, rounds).is_none_or(|theirs| theirs < left / 2.0);
        if idle().any(is_faster) {
            Move::Yield
        } else if streams >= 2 * grain && left > DIVIDING_SECONDS + 8.0 * moving && idle().any(would_help) {
            Move::Divide
        } else {
            Move::Keep
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(rates: &[f64]) -> Shares {
        Shares(
            rates
                .iter()
                .map(|&rate| Seat { activity: Activity::Idle, rate: Some(rate), ..Seat::default() })
                .collect(),
        )
    }

    #[test]
    fn devices_of_any_speeds_end_together() {
        for rates in [&[1e6, 1e6][..], &[1e6, 3e8], &[3e8, 1e5, 4e7]] {
            let (mut shares, mut waiting, mut ends) =
                (shares(rates), 1_000_000_usize, vec![0.0_f64; rates.len()]);
            let mut pieces = 0;
            while waiting > 0 {
                let seat = (0..ends.len()).min_by(|&a, &b| ends[a].total_cmp(&ends[b])).unwrap();
                (0..ends.len()).for_each(|at| shares.0[at].left = (ends[at] - ends[seat]) * rates[at]);
                let piece = shares.piece(seat, (waiting, waiting as f64 * 1e4), 10_000, 1);
                (waiting, pieces) = (waiting - piece, pieces + 1);
                ends[seat] += piece as f64 * 1e4 / rates[seat];
            }
            let (end, ideal) = (ends.iter().copied().fold(0.0, f64::max), 1e10 / rates.iter().sum::<f64>());
            assert!(end < 1.01 * ideal && pieces < 100, "{rates:?}: {end} for {ideal}, in {pieces} pieces");
        }
    }

    #[test]
    fn a_slow_device_yields_its_wave_and_an_equal_one_divides_it() {
        let review = |rates: &[f64], streams, moving| shares(rates).review(0, (streams, 10_000), 64, moving);
        assert_eq!(review(&[1e6, 1e8], 1000, 0.0), Move::Yield);
        assert_eq!(review(&[1e6, 1e8], 1000, 6.0), Move::Keep);
        assert_eq!(review(&[1e6, 1e6], 1000, 0.0), Move::Divide);
        assert_eq!(review(&[1e6, 1e6], 100, 0.0), Move::Keep);
        assert_eq!(review(&[1e6, 1e4], 1000, 0.0), Move::Keep);
    }

    #[test]
    fn a_card_that_is_fast_only_on_many_streams_is_not_given_a_few() {
        let mut shares = shares(&[1e6, 1e10]);
        shares.0[1].latency = 1e-4;
        assert_eq!(shares.review(0, (100, 10_000), 64, 0.0), Move::Keep);
    }
}
