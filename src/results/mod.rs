//! What a sweep found: its ranking, tables, statistics and warnings. Nothing here runs a stream or touches a file.

mod baselines;
mod bounds;
pub(crate) mod curves;
mod findings;
mod importance;
pub(crate) mod leader;
mod lines;
pub(crate) mod metrics;
mod rank_tests;
pub(crate) mod ranking;
pub(crate) mod statistics;
pub(crate) mod study;
mod table;
mod tables;
pub(crate) mod warnings;

pub(crate) use self::metrics::Metric;
pub(crate) use self::tables::LEADING_COLUMNS;
pub use findings::Results;
pub(crate) use findings::{Findings, Overview};
pub(crate) use statistics::LEVEL;
pub use table::{Cell, Table};
