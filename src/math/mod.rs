//! The arithmetic contract on the CPU: f32, never fused, in one order, with no subnormal, infinity or NaN.
//!
//! `docs/arithmetic.md` shows why its limits are enough.

mod double_exp;
mod exp;
mod lanes;
mod log;
mod portable;
mod sine;
mod total;

pub(crate) use double_exp::double_exp;
pub(crate) use exp::{CARRY, carried_exp};
pub(crate) use lanes::{Lanes, MOST_LANES, Wide};
pub(crate) use log::log;
pub(crate) use portable::{
    LEAST_COEFFICIENT, LEAST_STEP, LEAST_VALUE, MOST_COORDINATE, MOST_INCREMENT, MOST_INPUT, MOST_KERNEL,
    MOST_LOSS, cap, scramble, snap, snap_at, snap_step, two_to,
};
pub(crate) use sine::{MOST_TURNS, cosine_and_sine, fraction};
pub(crate) use total::{SPAN, Total};
