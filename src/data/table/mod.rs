//! The column encoder that all table formats share, so that the same cells give the same data set in any format.

mod batch;
mod cells;
mod conclusion;
mod encoder;
mod feature;
mod gaps;
mod header;
mod keys;
mod labels;
mod notation;
mod reading;
mod roles;
mod screening;
mod spellings;

pub(super) use batch::Batch;
pub(super) use cells::{is_missing, looks_numeric, plain_number};
pub(super) use encoder::Encoder;
pub(super) use header::{Declared, Header, is_index_name};
pub(super) use notation::{Evidence, Notation, has_decimal_comma, has_point};
pub(super) use reading::{Corrections, Reading, Table, Wanted, until_settled};
pub(super) use spellings::Spellings;
