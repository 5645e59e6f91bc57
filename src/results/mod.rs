//! What a sweep found: its ranking, tables, statistics and warnings. Nothing here runs a stream or touches a file.

pub(crate) mod bounds;
mod cell;
pub(crate) mod curves;
mod findings;
mod lines;
pub(crate) mod metrics;
mod moments;
mod overview;
mod statistics;
mod summarised;
mod table;
mod tables;
mod warnings;

pub use self::cell::Cell;
pub(crate) use self::findings::Findings;
pub(crate) use self::metrics::Metric;
pub(crate) use self::overview::Overview;
pub(crate) use self::statistics::LEVEL;
pub use self::summarised::Results;
pub use self::table::Table;
