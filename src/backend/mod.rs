//! Where streams run. A backend loads a batch, advances it some rounds, and reads its state.

mod batch;
pub(crate) mod cpu;
mod function;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
pub(crate) mod gpu;
mod job;
mod state;
mod window;

pub(crate) use self::function::Function;
pub(crate) use self::job::{Job, Parameters, PassInfo, SMALLER_SUPPORT, Stream};
pub(crate) use self::state::{Slot, State, Support};
pub(crate) use self::window::{Picks, Window};
use batch::rounds_reached;
pub(crate) use batch::{Batch, Observer, Processor, Receive, Round, Stretch, Traffic, gather};
