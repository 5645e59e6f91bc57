//! Advances streams to a round: opens devices, tests them, and feeds them waves. The entry point is [`Session::advance`].

mod advance;
mod audit;
mod bench;
mod compare;
mod feed;
mod figures;
mod forecast;
mod held_out;
mod live;
mod loaded;
mod memory;
mod parity;
mod pass;
mod queue;
mod resources;
mod running;
mod schedule;
mod self_test;
mod session;
mod shares;
mod stride;
mod weighted;
mod workloads;

pub use bench::{Bench, Measurement};
pub(crate) use figures::Figures;
pub(crate) use forecast::Forecast;
pub(crate) use held_out::Scoring;
pub(crate) use live::LiveGpu;
pub use parity::{Parity, ParityCase};
pub(crate) use pass::{Learnt, Mark, Outcome, Pass, Recorder, stream_of};
pub(crate) use queue::Wave;
pub use resources::{Engine, Interrupter};
pub use self_test::{Device, devices, instruction_sets};
pub use session::Event;
pub(crate) use session::{Session, Usage};
pub use workloads::Effort;
