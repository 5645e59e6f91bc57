//! Runs a sweep. `stages.rs` has the sequence: load, plan, advance, score, summarise, write.

mod advance;
mod certify;
mod folder;
mod hearing;
mod ledger;
mod methods;
mod plan;
mod replay;
mod score;
mod stages;

pub use folder::Folder;
