//! Advances streams to a round: chooses a backend, checks it, and feeds it waves. [`Session::advance`] is the verb.

mod advance;
mod bench;
mod choice;
mod compare;
mod devices;
mod event;
mod feed;
mod held_out;
mod interrupter;
mod loaded;
mod memory;
mod outcome;
mod parity;
mod pass;
mod queue;
mod resources;
mod self_test;
mod session;
mod wave;
mod workloads;

pub use bench::{Bench, Measurement};
pub use devices::{Device, devices, instruction_sets};
pub use event::Event;
pub(crate) use held_out::Scoring;
pub use interrupter::Interrupter;
pub(crate) use outcome::{Mark, Outcome};
pub use parity::{Parity, ParityCase};
pub(crate) use pass::{Pass, Recorder, stream_of};
pub use resources::Engine;
pub(crate) use session::Session;
pub(crate) use wave::Wave;
pub use workloads::Effort;
