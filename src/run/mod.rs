//! Runs a sweep. `stages.rs` has the sequence: load, plan, advance, score, summarise, write.

mod advance;
mod certify;
mod folder;
mod halving;
mod hearing;
mod ledger;
mod methods;
mod plan;
mod replay;
mod score;
mod shortlist;
mod stages;
mod study;

pub use folder::Folder;
pub use study::{Conditions, Remote};
