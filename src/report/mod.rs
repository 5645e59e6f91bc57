//! The results as people read them: a page, and the leading settings as text, Markdown and LaTeX.
//!
//! It is made from the tables and an overview alone, so that a stored folder can be drawn again without its data.

mod contents;
mod figures;
mod grids;
mod leaders;
mod page;
mod record;

pub(crate) use contents::LEADERS;
pub use contents::Report;
