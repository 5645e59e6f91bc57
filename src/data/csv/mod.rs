//! Tables of separated cells, as people and spreadsheets save them.

mod cells;
mod columns;
mod labels;
mod layout;
mod parse;
mod records;

pub(super) use cells::Notation;
pub(super) use parse::parse;
pub(super) use records::{Record, split};
