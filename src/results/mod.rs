//! What a sweep found: its ranking, tables, statistics and warnings. Nothing here runs a stream or touches a file.

mod bounds;
mod cell;
pub(crate) mod curves;
mod findings;
mod importance;
mod lines;
pub(crate) mod metrics;
mod moments;
mod overview;
mod rank_tests;
mod statistics;
pub(crate) mod study;
mod summarised;
mod table;
mod tables;
pub(crate) mod warnings;

pub use self::cell::Cell;
pub(crate) use self::findings::Findings;
pub(crate) use self::metrics::Metric;
pub(crate) use self::overview::Overview;
pub(crate) use self::statistics::LEVEL;
pub use self::summarised::Results;
pub use self::table::Table;
pub(crate) use self::tables::LEADING_COLUMNS;
