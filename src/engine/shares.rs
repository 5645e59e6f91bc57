//! How devices share a pass: how much each takes, and when one gives its wave back. Work is counted in stream-rounds.

/// A device takes half of what it could do before the pass ends. Once the end is this near, it takes all of that.
const LAST_PIECE_SECONDS: f64 = 0.25;
/// A smaller gain is not worth moving a wave for.
const LEAST_GAIN_SECONDS: f64 = 0.05;
/// A wave is divided with an idle device if it has this long to go.
const DIVIDING_SECONDS: f64 = 2.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Activity {
    /// The device is being opened, or is compiling shaders.
    #[default]
    Preparing,
    Idle,
    Busy,
    Gone,
}

/// One device's status, speed and reservations in a pass.
#[derive(Debug, Clone, Default)]
pub(super) struct Share {
    pub activity: Activity,
    /// Stream-rounds per second, measured on the device's latest wave.
    pub rate: Option<f64>,
    /// For a GPU, the seconds that one round takes, however few the streams.
    pub latency: f64,
    /// The device was too slow, and works again only if no other is left.
    pub has_yielded: bool,
    /// Stream-rounds left in the device's current wave.
    pub left: f64,
    /// Streams reserved for the device while it prepares.
    pub reserved_streams: usize,
    /// Bytes reserved for the device's waves.
    pub reserved: u64,
}

impl Share {
    fn seconds_for(&self, streams: usize, rounds: u32) -> Option<f64> {
        Some(f64::from(rounds) * self.latency.max(streams as f64 / self.rate?))
    }

    fn takes_part(&self) -> bool {
        self.activity != Activity::Gone && !self.has_yielded
    }
}

/// What becomes of a running wave. Under `auto` the CPU starts with every stream, so a GPU gets work only in this way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    Keep,
    /// An idle device would finish the wave far sooner.
    Yield,
    /// An idle device could take a part of the wave.
    Divide,
}

#[derive(Debug, Default)]
pub(super) struct Shares(pub Vec<Share>);

impl Shares {
    fn others(&self, share: usize) -> impl Iterator<Item = &Share> {
        self.0.iter().enumerate().filter(move |&(at, _)| at != share).map(|(_, other)| other)
    }

    pub fn present(&self) -> usize {
        self.0.iter().filter(|share| share.activity != Activity::Gone).count()
    }

    pub fn work_left(&self, queued: f64) -> f64 {
        queued + self.0.iter().map(|share| share.left).sum::<f64>()
    }

    /// Estimated time to finish the `queued` work and all running waves, at the measured rates.
    pub fn seconds_left(&self, queued: f64) -> Option<f64> {
        let rate: f64 = self.0.iter().filter(|share| share.takes_part()).filter_map(|share| share.rate).sum();
        (rate > 0.0).then(|| self.work_left(queued) / rate)
    }

    /// The number of streams that a device takes before its rate is known.
    pub fn first_piece(&self, waiting: usize) -> usize {
        waiting.div_ceil(2 * self.present().max(1))
    }

    /// How many of the `waiting` streams a device takes, rounded up to `grain`. The first in the queue has `rounds` left.
    pub fn piece(&self, share: usize, waiting: usize, queued: f64, rounds: u32, grain: usize) -> usize {
        let own = &self.0[share];
        if !self.others(share).any(Share::takes_part) {
            return waiting;
        }
        let wanted = match own.rate.zip(self.seconds_left(queued)) {
            _ if own.has_yielded => 0,
            None => self.first_piece(waiting),
            Some((rate, left)) => (rate * (left / 2.0).max(left.min(LAST_PIECE_SECONDS))
                / f64::from(rounds.max(1)))
            .ceil() as usize,
        };
        let owed: usize = self.others(share).map(|other| other.reserved_streams).sum();
        wanted.min(waiting).next_multiple_of(grain).min(waiting.saturating_sub(owed))
    }

    /// The bytes of `cap` that a device's next wave may use: an even share, or less if other devices have reserved more.
    pub fn memory(&self, share: usize, cap: u64) -> u64 {
        let taken = self.others(share).fold(0, |sum, other| other.reserved.saturating_add(sum));
        (cap / self.present().max(1) as u64).min(cap.saturating_sub(taken))
    }

    pub fn has_other_busy(&self, share: usize) -> bool {
        self.others(share).any(|other| other.activity == Activity::Busy)
    }

    /// Decides about a running wave once the queue is empty. `moving` is the time to save the wave and load it again.
    pub fn review(&self, share: usize, streams: usize, rounds: u32, grain: usize, moving: f64) -> Move {
        let Some(left) = self.0[share].seconds_for(streams, rounds) else { return Move::Keep };
        let idle =
            || self.others(share).filter(|other| other.activity == Activity::Idle && !other.has_yielded);
        let is_faster = |other: &Share| {
            other
                .seconds_for(streams, rounds)
                .is_some_and(|theirs| 2.0 * (theirs + moving) + LEAST_GAIN_SECONDS < left)
        };
        let would_help =
            |other: &Share| other.seconds_for(streams / 4, rounds).is_none_or(|theirs| theirs < left / 2.0);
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
                .map(|&rate| Share { activity: Activity::Idle, rate: Some(rate), ..Share::default() })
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
                let share = (0..ends.len()).min_by(|&a, &b| ends[a].total_cmp(&ends[b])).unwrap();
                (0..ends.len()).for_each(|at| shares.0[at].left = (ends[at] - ends[share]) * rates[at]);
                let piece = shares.piece(share, waiting, waiting as f64 * 1e4, 10_000, 1);
                (waiting, pieces) = (waiting - piece, pieces + 1);
                ends[share] += piece as f64 * 1e4 / rates[share];
            }
            let (end, ideal) = (ends.iter().copied().fold(0.0, f64::max), 1e10 / rates.iter().sum::<f64>());
            assert!(end < 1.01 * ideal && pieces < 100, "{rates:?}: {end} for {ideal}, in {pieces} pieces");
        }
    }

    #[test]
    fn a_slow_device_yields_its_wave_and_an_equal_one_divides_it() {
        let review = |rates: &[f64], streams, moving| shares(rates).review(0, streams, 10_000, 64, moving);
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
        assert_eq!(shares.review(0, 100, 10_000, 64, 0.0), Move::Keep);
    }
}
