//! Where streams run. A backend loads a batch, advances it some rounds, and reads its state.

mod batch;
pub(crate) mod cpu;
mod function;
pub(crate) mod gpu;
mod job;
mod round;
mod state;
mod window;

use self::batch::rounds_reached;
pub(crate) use self::batch::{Batch, Processor, Receive, gather};
pub(crate) use self::function::Function;
pub(crate) use self::job::{Job, SMALLER_SUPPORT, Stream};
pub(crate) use self::round::{Observer, Round, Stretch};
pub(crate) use self::state::{Slot, State, Support};
pub(crate) use self::window::{Picks, Window};
