//! The results as people read them: a page, and the leading settings as text, Markdown and LaTeX.
//!
//! A report needs only the tables and an overview, so a stored folder can be drawn again without its data.

mod bounds;
mod contents;
mod figures;
mod grids;
mod html;
mod leaders;
mod lines;
mod live;
mod maps;
mod page;
mod plot;
mod record;
mod sheet;
mod study;
mod study_tables;

pub(crate) use contents::LEADERS;
pub use contents::Report;
