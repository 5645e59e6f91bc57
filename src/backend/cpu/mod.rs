//! The CPU backend: SIMD chosen at run time, on a pool of threads.

mod kernel;
mod linear;
mod logged;
mod processor;
mod simd;
mod workers;

pub(crate) use self::linear::Resident;
pub(crate) use self::processor::{Cpu, scores};
pub(crate) use self::simd::available;
