//! Runs thousands to millions of online learners in lockstep, one for each hyperparameter setting and order of the
//! data. They run in SIMD on the CPU or in WGSL on a GPU, and both give the same bits.
//!
//! An [`Experiment`] and a [`Dataset`] make a [`Sweep`], which an [`Engine`] runs into [`Results`].
//!
//! ```
//! use streamsweep::ndarray::array;
//! use streamsweep::{Dataset, Engine, Experiment, Labels, Learner, Sweep};
//!
//! let features = array![[1.0, 0.0], [0.0, 1.0], [2.0, 0.5], [0.5, 2.0]];
//! let data = Dataset::from_dense(features.view(), Labels::names(["cat", "dog", "cat", "dog"]))?;
//!
//! let mut experiment = Experiment::new([Learner::new("pa1").with("c", [0.01, 0.1, 1.0])]);
//! experiment.permutations = 4;
//!
//! let sweep = Sweep::new(&experiment, &data)?;
//! let results = sweep.run(&Engine::new(&experiment.run)?)?;
//! assert_eq!(results.streams().rows().len(), 12);
//! println!("the best c is {:?}", results.summary().cell(0, "c"));
//! # Ok::<(), streamsweep::Error>(())
//! ```
//!
//! [`Experiment::read`] and [`Dataset::read`] load files, a [`Folder`] runs a sweep with checkpoints and
//! stores its results, and a [`Model`] predicts.

mod backend;
mod bounds;
mod data;
mod engine;
mod error;
mod experiment;
#[doc(hidden)]
pub mod frontend;
mod learner;
mod locks;
mod machine;
mod math;
mod model;
mod online;
mod report;
mod results;
mod run;
mod store;
mod words;

pub use data::{ClassWeight, Costs, DataOptions, Dataset, Format, Labels, Limits, Missing, Scale, Task};
pub use engine::{
    Bench, Device, Effort, Engine, Event, Interrupter, Measurement, Parity, ParityCase, devices,
    instruction_sets,
};
pub use error::Error;
pub use experiment::{
    Backend, Curves, Experiment, Learner, Memory, Models, RunOptions, Search, Shard, Simd, Sweep, Values,
};
#[doc(hidden)]
pub use experiment::{Fault, ThreadOrder, Tuning};
pub use model::{Model, Prediction};
pub use ndarray;
pub use online::Online;
pub use report::Report;
pub use results::{Cell, Results, Table};
pub use run::Folder;
pub use store::Stored;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
