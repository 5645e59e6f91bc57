//! Keeps submissions short. Windows resets a GPU that is busy for 2 s, and macOS drops long command buffers.

use std::time::Duration;

use crate::experiment::Tuning;

const TARGET_MS: u32 = 30;
const MOST_GROWTH: f64 = 4.0;

/// How much work to put in a submission, learnt from the time that the last ones took.
pub(super) struct Pace {
    target: f64,
    work: f64,
    /// Exponentially decaying sums. A submission that is seen to end late makes the next seem short, and the sums smooth that.
    recent_work: f64,
    recent_seconds: f64,
}

impl Pace {
    pub fn starting_at(work: u64, tuning: &Tuning) -> Self {
        let target = f64::from(tuning.submission_ms.map_or(TARGET_MS, u32::from)) / 1e3;
        Self { target, work: work as f64, recent_work: 0.0, recent_seconds: 0.0 }
    }

    pub fn work(&self) -> u64 {
        self.work as u64
    }

    /// Learns from a submission that was allowed `work`. `ran_out` is true if it may have ended before using all of it.
    pub fn observe(&mut self, work: u64, took: Duration, ran_out: bool) {
        if ran_out && took.as_secs_f64() <= self.target {
            return;
        }
        self.recent_work = self.recent_work / 2.0 + work as f64;
        self.recent_seconds = self.recent_seconds / 2.0 + took.as_secs_f64();
        let fitting = self.recent_work * self.target / self.recent_seconds;
        self.work = fitting.min(self.work.max(MOST_GROWTH * work as f64)).max(1.0);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    #[test]
    fn work_settles_at_the_target_time_without_overshooting_though_three_submissions_are_in_flight() {
        for start in [1, 100_000] {
            let mut pace = Pace::starting_at(start, &Tuning::default());
            let mut flying = VecDeque::from([start; 3]);
            for _ in 0..30 {
                let work = flying.pop_front().unwrap();
                pace.observe(work, Duration::from_micros(10 * work), false);
                assert!(pace.work() <= 3000);
                flying.push_back(pace.work());
            }
            assert!(pace.work() >= 2999, "{}", pace.work());
        }
    }

    #[test]
    fn a_submission_that_ran_out_of_work_or_seemed_to_take_no_time_does_not_run_away_with_the_pace() {
        let mut pace = Pace::starting_at(100, &Tuning::default());
        pace.observe(100, Duration::ZERO, true);
        assert_eq!(pace.work(), 100);
        pace.observe(100, Duration::ZERO, false);
        assert_eq!(pace.work(), 400);
    }
}
