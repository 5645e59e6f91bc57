//! How many rounds a batch runs between two looks at its progress, its checkpoints and any interrupt.

use std::time::Duration;

const TIME: Duration = Duration::from_millis(200);
/// Also the least stride.
pub(super) const FIRST_STRIDE: u32 = 256;

/// The next stride, of up to `longest` rounds, given that the latest `rounds` took this long.
pub(super) fn next_stride(rounds: u32, took: Duration, longest: u32) -> u32 {
    let fitting = f64::from(rounds) * TIME.as_secs_f64() / took.as_secs_f64();
    (fitting as u32).min(longest).clamp(1, 1 << 30).next_multiple_of(FIRST_STRIDE)
}
