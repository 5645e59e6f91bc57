//! How devices share a pass: how many streams and how much memory each takes. Work is counted in stream-rounds.

/// A piece is half of what a device could do before the end, until that is so near.
const LAST_PIECE_SECONDS: f64 = 0.25;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Activity {
    /// It is being opened, or its shaders compiled.
    #[default]
    Preparing,
    Idle,
    Busy,
    Gone,
}

/// One device's worker in a pass.
#[derive(Debug, Clone, Default)]
pub(super) struct Share {
    pub activity: Activity,
    /// On its latest wave: work a second.
    pub rate: Option<f64>,
    /// What its wave has left.
    pub left: f64,
    /// Streams that are kept for it while it prepares.
    pub reserved_streams: usize,
    /// The bytes that its waves may come to.
    pub reserved: u64,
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

    /// Until the `queued` work and all that is running is done, at the rates known.
    pub fn seconds_left(&self, queued: f64) -> Option<f64> {
        let rate: f64 = self.0.iter().filter_map(|share| share.rate).sum();
        (rate > 0.0).then(|| self.work_left(queued) / rate)
    }

    /// What a device starts on, before it has a rate.
    pub fn first_piece(&self, waiting: usize) -> usize {
        waiting.div_ceil(2 * self.present().max(1))
    }

    /// How many of the `waiting` streams a device takes, in whole grains. The first have `rounds` to go.
    pub fn piece(&self, share: usize, waiting: usize, queued: f64, rounds: u32, grain: usize) -> usize {
        let own = &self.0[share];
        if self.others(share).all(|other| other.activity == Activity::Gone) {
            return waiting;
        }
        let wanted = match own.rate.zip(self.seconds_left(queued)) {
            None => self.first_piece(waiting),
            Some((rate, left)) => (rate * (left / 2.0).max(left.min(LAST_PIECE_SECONDS))
                / f64::from(rounds.max(1)))
            .ceil() as usize,
        };
        let owed: usize = self.others(share).map(|other| other.reserved_streams).sum();
        wanted.min(waiting).next_multiple_of(grain).min(waiting.saturating_sub(owed))
    }

    /// The part of `cap` that a device's next wave may take: an even share, of what the others have left.
    pub fn memory(&self, share: usize, cap: u64) -> u64 {
        let taken = self.others(share).fold(0, |sum, other| other.reserved.saturating_add(sum));
        (cap / self.present().max(1) as u64).min(cap.saturating_sub(taken))
    }

    pub fn has_other_busy(&self, share: usize) -> bool {
        self.others(share).any(|other| other.activity == Activity::Busy)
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
}
