//! What to run: experiments as users write them, and the checked plan of streams that they expand to.

mod auto_gamma;
mod automatic;
mod check;
mod cost;
mod description;
mod file;
pub(crate) mod formula_names;
pub(crate) mod given;
mod grid;
mod labels;
mod learner;
pub(crate) mod options;
mod preparation;
mod run_options;
mod study;
mod sweep;
mod text;
mod tuning;
mod values;

pub use description::{Curves, Experiment, Models, Rates, Search};
pub(crate) use grid::Grid;
pub use learner::Learner;
pub use run_options::{Backend, Memory, OutputOptions, RunOptions, Shard, Simd};
pub use study::Study;
pub(crate) use study::{Entry, Protocol};
pub use sweep::Sweep;
pub use tuning::{Fault, ThreadOrder, Tuning};
pub use values::Values;
