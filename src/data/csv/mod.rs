//! Tables of separated cells, as people and spreadsheets save them.

mod dialect;
mod first_row;
mod layout;
mod parse;
mod pieces;
mod plain;
mod quotes;
mod records;

pub(super) use dialect::{Dialect, mode};
pub(super) use parse::read;
pub(super) use records::{Record, Rows};
