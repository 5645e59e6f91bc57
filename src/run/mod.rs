//! Runs a sweep. `stages.rs` has the sequence: load, plan, advance, score, summarise, write.

mod advance;
mod certify;
mod folder;
mod halving;
mod methods;
mod observe;
mod plan;
mod refine;
mod replay;
mod score;
mod series;
mod shortlist;
mod stages;
mod study;
mod study_data;
mod study_plan;
mod work;

pub use folder::Folder;
pub use series::Remote;
pub use study::Conditions;
