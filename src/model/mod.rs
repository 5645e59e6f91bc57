//! A finished function with all that it needs to predict: its labels, its features and their scaling.

mod learnt;
mod predict;

pub(crate) use learnt::Learnt;
pub use predict::{Model, Prediction};
