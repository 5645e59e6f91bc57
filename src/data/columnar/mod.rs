//! Tables of typed columns: Parquet and Arrow files, and data frames.

mod cells;
mod files;
mod frame;
mod guard;
mod schema;
mod sizes;

pub(super) use files::read;
pub use frame::{Encoded, Frame, FrameCoding};
