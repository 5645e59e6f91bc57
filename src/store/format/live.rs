//! The stored form of a live sweep's state, apart from its waves.

use serde::{Deserialize, Serialize};

use super::data::{Coding, Examples};
use super::wire::{Index, Wire, wire};
use super::work::Tally;
use crate::data;
use crate::results::leader;
use crate::store::live::{self, Cohort, LiveState};

wire! {
    struct Running for data::Running { scales: bool, columns: Vec<Moments>, largest: Vec<f64>, }
    struct Moments for data::Moments { feature: Index, count: f64, mean: f64, squares: f64, }
    struct Leader for leader::Leader { half_life: Option<f64>, chosen: Record, start: Tally, sums: Vec<[f64; 2]>, history: Vec<Record>, }
    struct Record for leader::Record { rounds: u32, setting: Index, mistakes: u32, error: f64, }
    struct Taken for live::Taken { rows: u64, unlabelled: u64, files: Vec<TakenFile>, predictions: Option<(String, u64)>, }
    struct TakenFile for live::TakenFile { path: String, rows: u64, hash: u64, first_hash: u64, whole: Option<u64>, }
}

#[derive(Serialize, Deserialize)]
pub(in crate::store) struct LiveHeader {
    request: String,
    experiment: String,
    coding: Coding,
    notes: Vec<String>,
    running: Option<Running>,
    leader: Leader,
    kept: Vec<Examples>,
    taken: Taken,
}

impl LiveHeader {
    pub fn new(
        LiveState { request, experiment, coding, notes, running, leader, cohorts, taken }: &LiveState,
    ) -> Self {
        Self {
            request: request.clone(),
            experiment: experiment.clone(),
            coding: Wire::freeze(coding),
            notes: notes.clone(),
            running: Wire::freeze(running),
            leader: Wire::freeze(leader),
            kept: cohorts.iter().map(|cohort| Wire::freeze(&cohort.kept)).collect(),
            taken: Wire::freeze(taken),
        }
    }

    /// The state, in which the cohorts have no streams yet.
    pub fn thaw(self) -> LiveState {
        let Self { request, experiment, coding, notes, running, leader, kept, taken } = self;
        let cohorts = kept.into_iter().map(|kept| Cohort::of(&[], Vec::new(), kept.thaw())).collect();
        LiveState {
            request,
            experiment,
            coding: coding.thaw(),
            notes,
            running: running.thaw(),
            leader: leader.thaw(),
            cohorts,
            taken: taken.thaw(),
        }
    }
}
