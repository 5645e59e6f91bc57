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
//! let results = Sweep::new(&experiment, &data)?.run(&Engine::new(&experiment.run)?)?;
//! assert_eq!(results.streams().rows().len(), 12);
//! println!("the best c is {}", results.best_params()["c"]);
//!
//! let model = results.best_model().unwrap();
//! assert_eq!(model.predict(array![[3.0, 0.0]].view())?[0].to_string(), "cat");
//! # Ok::<(), streamsweep::Error>(())
//! ```
//!
//! [`Experiment::read`] and [`Dataset::read`] load files, a [`Folder`] runs a sweep with checkpoints and stores its results,
//! and an [`Online`] learner takes its data in pieces. The `examples` folder has a whole program for each.

// Some code and imports are unused when one of these features is off.
#![cfg_attr(not(all(feature = "archives", feature = "gpu")), allow(dead_code, unused_imports))]

mod backend;
mod bounds;
mod data;
mod engine;
mod error;
mod experiment;
mod learner;
mod machine;
mod math;
mod model;
mod online;
mod report;
mod results;
mod run;
mod store;
mod words;

/// The available algorithms, parameters and kernels.
pub mod catalogue {
    pub use crate::learner::cases::{Case, Samples, all_kernels, cases, kernel_cases};
    pub use crate::learner::help::{algorithms, help, kernels, parameters};
}

/// The table of options, from which a front end makes its flags or keywords.
pub mod options {
    pub use crate::experiment::given::Given;
    pub use crate::experiment::options::{Form, Group, OPTIONS, OptionEntry};
}

pub use data::{
    ClassWeight, Costs, DataOptions, Dataset, Format, Labels, Limits, Missing, Scale, Split, Task,
    TextEncoding,
};
#[cfg(feature = "arrow")]
pub use data::{Encoded, Frame, FrameCoding};
pub use engine::{
    Bench, Device, Effort, Engine, Event, Interrupter, Measurement, Parity, ParityCase, devices,
    instruction_sets,
};
pub use error::{Error, ErrorKind, Result, Spelling};
pub use experiment::{
    Backend, Curves, Experiment, Learner, Memory, Models, OutputOptions, Rates, RunOptions, Search, Shard,
    Simd, Study, Sweep, Values,
};
#[doc(hidden)]
pub use experiment::{Fault, ThreadOrder, Tuning};
pub use model::{Evaluation, Model, Prediction, Rows, Weights};
pub use ndarray;
pub use online::{Forecast, LiveOptions, LiveSweep, Online};
pub use report::Report;
pub use results::study::StudyResults;
pub use results::{Cell, Results, Table};
pub use run::{Conditions, Folder, Remote};
pub use store::{Stored, StoredStream, StoredStudy, Winner};
