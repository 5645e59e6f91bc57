//! The benchmark's fixed workloads, on generated data.

use super::stream_of;
use crate::data::synthetic;
use crate::error::Result;
use crate::experiment::{Experiment, Learner, Sweep};
use crate::words::word_enum;

word_enum! {
    /// How much work a benchmark does.
    pub enum Effort as "size" {
        /// Seconds on a software adapter.
        Small = "small",
        /// Seconds on a CPU.
        Medium = "medium",
        /// Enough to fill a large GPU.
        Large = "large",
    }
}

#[derive(Debug)]
pub(super) struct Workload {
    pub name: &'static str,
    /// `N` stands for the number of settings.
    learner: &'static str,
    is_dense: bool,
    /// Settings and orders, for each [`Effort`].
    streams: [(u32, u32); 3],
}

pub(super) static WORKLOADS: [Workload; 7] = [
    Workload {
        name: "linear grid",
        learner: "general kappa=0.001 gamma1=lin:0.05:1.95:N",
        is_dense: false,
        streams: [(256, 1), (16_384, 2), (1 << 19, 2)],
    },
    Workload {
        name: "linear orders",
        learner: "pa1 c=lin:1:1:N",
        is_dense: false,
        streams: [(1, 64), (1, 1024), (1, 1 << 17)],
    },
    Workload {
        name: "dense multiclass",
        learner: "pa1 c=log:1e-4:1:N",
        is_dense: true,
        streams: [(32, 1), (1024, 1), (32_768, 1)],
    },
    Workload {
        name: "kernel perceptron",
        learner: "perceptron kernel=gaussian gamma=lin:0.02:0.02:N",
        is_dense: false,
        streams: [(1, 2), (1, 8), (1, 512)],
    },
    Workload {
        name: "kernel pa1 grid",
        learner: "pa1 kernel=gaussian gamma=0.02 c=log:0.1:10:N",
        is_dense: false,
        streams: [(2, 1), (64, 1), (256, 1)],
    },
    Workload {
        name: "projectron",
        learner: "projectron gamma=0.02 eta=lin:0.16:0.16:N",
        is_dense: false,
        streams: [(1, 2), (1, 8), (1, 512)],
    },
    Workload {
        name: "shared dictionary",
        learner: "general kernel=gaussian gamma=0.02 eta=0.16 join=novel kappa=0.001 gamma1=lin:0.05:1.95:N",
        is_dense: false,
        streams: [(8, 1), (512, 1), (2048, 8)],
    },
];

/// The number of rows in the Adult9 data set.
const ROUNDS: usize = 32_561;

impl Workload {
    /// The rows, orders and settings of a `general` learner's grid of γ₁, so that other libraries can run the same work.
    pub fn as_json(&self, effort: Effort) -> Result<String> {
        let sweep = self.sweep(effort)?;
        let (data, stream) = (&sweep.whole.examples, |number| stream_of(&sweep, &sweep.grids[0], number));
        let order = |number| {
            let mut examples = vec![0; data.examples.len()];
            stream(number).order.fill(0, data.len(), &mut examples);
            examples
        };
        let features = |row| data.entries_of(row).iter().map(|entry| entry.feature).collect::<Vec<_>>();
        let firsts = (0..sweep.streams()).step_by(sweep.orders());
        let grid = serde_json::json!({
            "rows": data.rows.iter().map(features).collect::<Vec<_>>(),
            "labels": data.examples.iter().map(|example| example.y).collect::<Vec<_>>(),
            "orders": (0..sweep.orders()).map(order).collect::<Vec<_>>(),
            "gamma1": firsts.map(|number| stream(number).setting.gamma1).collect::<Vec<_>>(),
            "kappa": stream(0).setting.kappa,
            "blend": stream(0).setting.shape,
        });
        Ok(grid.to_string())
    }

    pub fn sweep(&self, effort: Effort) -> Result<Sweep> {
        let (settings, permutations) = self.streams[effort as usize];
        let rounds = if effort == Effort::Small { ROUNDS / 16 } else { ROUNDS };
        let data =
            if self.is_dense { synthetic::dense_classes(rounds / 4) } else { synthetic::census(rounds) }?;
        let learner = Learner::from_words(&self.learner.replace('N', &settings.to_string()));
        Sweep::new(&Experiment { permutations, ..Experiment::new([learner]) }, &data)
    }
}
