//! The fingerprint that identifies a run's streams. It hashes values in a fixed order, never a struct's bytes.

use std::hash::Hasher;
use std::path::Path;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::data::{ClassWeight, Examples, Scale, Task};
use crate::error::{Result, refuse};
use crate::experiment::{Experiment, Grid, Search, Sweep};
use crate::learner::Axis;
use crate::results::Metric;
use crate::store::upgrade::original_name;
use crate::words::replace_word;

/// Parameters that are hashed even at their defaults. Others are hashed only if given, so old runs keep their fingerprints.
const WITH_DEFAULTS: &str = "gamma1 kappa blend c epsilon gamma2 update kernel gamma degree coef0 eta when_full beta window rate lambda margin decay";

/// Equal for two runs when their streams are the same.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::store) struct Identity {
    pub plan: String,
    pub data: String,
    pub shard: Option<String>,
}

/// Everything that determines the streams, apart from the data.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::store) struct Plan {
    version: u32,
    pub task: Task,
    permutations: u32,
    seed: u64,
    epochs: u32,
    folds: u32,
    average: bool,
    pub learner: Vec<serde_json::Value>,
    /// This field and `halving` are omitted when unused, so that old runs keep their fingerprints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    skip_permutations: Option<u32>,
    /// The metric that halving ranks by, and the learner that each grid belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    halving: Option<(String, Vec<usize>)>,
    /// The rules of scoring and learning in effect that the first two releases lacked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rules: Vec<String>,
}

impl Plan {
    pub fn new(sweep: &Sweep, learner: Vec<serde_json::Value>) -> Self {
        let Experiment { permutations, seed, epochs, folds, average, .. } = sweep.experiment;
        let skip_permutations = Some(sweep.experiment.skip_permutations).filter(|&skipped| skipped > 0);
        let halving = (sweep.experiment.search == Search::Halving).then(|| {
            (Metric::online(sweep).name.into(), sweep.grids.iter().map(|grid| grid.learner).collect())
        });
        let task = sweep.task();
        Self {
            version: 1,
            task,
            permutations,
            seed,
            epochs,
            folds,
            average,
            learner,
            skip_permutations,
            halving,
            rules: rules_in_effect(sweep),
        }
    }
}

/// Whether features that training lacks may count in a held-out score of this grid.
pub(in crate::store) fn counts_unseen(sweep: &Sweep, grid: &Grid) -> bool {
    let may_occur =
        sweep.folding.is_some() || sweep.whole.held_out.as_ref().is_some_and(|own| own.widened.is_some());
    let is_affected =
        grid.design.has_kernel() || (sweep.folding.is_some() && sweep.experiment.data.scale == Scale::Unit);
    may_occur && is_affected && !sweep.experiment.data.ignore_unseen
}

/// Whether held-out metrics are weighted.
fn weighs_scores(sweep: &Sweep) -> bool {
    let in_folds = sweep
        .folding
        .as_ref()
        .is_some_and(|folding| folding.0.has_weights() && !sweep.experiment.data.unweighted_scores);
    in_folds || sweep.whole.held_out.as_ref().is_some_and(|own| !own.weights.is_empty())
}

fn rules_in_effect(sweep: &Sweep) -> Vec<String> {
    let rules = [
        (sweep.experiment.rates_first_epoch(), "rates from the first epoch"),
        (sweep.grids.iter().any(|grid| counts_unseen(sweep, grid)), "unseen features count"),
        (
            sweep.grids.iter().any(|grid| grid.design.representation.has_table()),
            "a row leaves before one joins",
        ),
    ];
    let metric = Metric::for_ranking(sweep).ok().filter(|_| sweep.experiment.search == Search::Refine);
    let rules = rules.into_iter().filter(|&(is_in_effect, _)| is_in_effect).map(|(_, rule)| rule.into());
    rules.chain(metric.map(|metric| format!("refined by {}", metric.name))).collect()
}

impl Identity {
    pub fn of(sweep: &Sweep) -> Self {
        Self::without(sweep, |_, _| false)
    }

    /// The identity that the sweep would have if the user had not given the axes that are `omitted`.
    pub fn without(sweep: &Sweep, omitted: impl Fn(&Grid, &Axis) -> bool) -> Self {
        let counts = |grid: &Grid, axis: &Axis| {
            (axis.is_given && !omitted(grid, axis))
                || WITH_DEFAULTS.split(' ').any(|name| name == axis.name.as_str())
        };
        let plan = Plan::new(
            sweep,
            sweep.grids.iter().map(|grid| grid.resolved(|axis| counts(grid, axis))).collect(),
        );
        let text = with_original_names(serde_json::to_string(&plan).unwrap_or_default());
        Self {
            plan: format!("{:016x}", XxHash3_64::oneshot(text.as_bytes())),
            data: format!("{:016x}", hash_data(sweep)),
            shard: sweep.experiment.output.shard.map(|shard| shard.to_string()),
        }
    }

    /// Refuses `other` if it is not the sweep that is stored in `folder` with this identity.
    pub fn check_is(&self, other: &Self, folder: &Path) -> Result<()> {
        let shown = folder.display();
        if other.data != self.data {
            refuse!("{shown}: the data is not what this run had; give that with --data and --test");
        }
        if other.plan != self.plan {
            refuse!("{shown}: this is the work of another experiment; give the right folder");
        }
        Ok(())
    }

    /// Whether both belong to the same sweep, ignoring their shards.
    pub fn is_of_one_sweep_with(&self, other: &Self) -> bool {
        (&self.plan, &self.data) == (&other.plan, &other.data)
    }
}

/// Undoes the renaming of an old formula's parameters, so that its streams keep their fingerprint.
pub(in crate::store) fn with_original_names(text: String) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let renamed = words.filter_map(|word| Some((word, original_name(word)?)));
    renamed.fold(text.clone(), |text, (word, original)| replace_word(&text, word, original))
}

/// Hashes all the data that streams see.
fn hash_data(sweep: &Sweep) -> u64 {
    let mut hasher = XxHash3_64::new();
    hash_examples(&mut hasher, &sweep.whole.examples, sweep.whole.examples.len());
    if let Some(held_out) = &sweep.whole.held_out {
        hash_examples(&mut hasher, &held_out.examples, held_out.known());
        hasher.write(&(held_out.unseen as u64).to_le_bytes());
    }
    if let Some((_, folds)) = sweep.folding.as_deref() {
        hash_words(&mut hasher, folds, |&fold| [fold]);
    }
    if sweep.whole.examples.has_weights() {
        hash_words(&mut hasher, &sweep.whole.examples.examples, |example| [example.weight.to_bits()]);
    }
    // Balanced weights are recomputed for each fold, so they differ from fixed weights that match them on the whole data.
    if sweep.folding.is_some() && sweep.experiment.data.class_weight == Some(ClassWeight::Balanced) {
        hasher.write(b"balanced");
    }
    if weighs_scores(sweep) {
        let weights = sweep.whole.held_out.iter().flat_map(|own| &own.weights);
        hasher.write(b"weighted scores");
        weights.for_each(|weight| hasher.write(&weight.to_le_bytes()));
    }
    if sweep.folding.as_ref().is_some_and(|folding| folding.0.has_filled_means()) {
        hasher.write(b"means of each training part");
    }
    hasher.finish()
}

/// Hashes the first `count` examples.
fn hash_examples(hasher: &mut XxHash3_64, data: &Examples, count: u32) {
    let (bits, next) = (f32::to_bits, data.examples.get(count as usize));
    let rows = &data.rows[..next.map_or(data.rows.len(), |next| next.first_row as usize)];
    let entries = &data.entries[..rows.last().map_or(0, |row| row.end as usize)];
    let relevant = &data.relevant[..next.map_or(data.relevant.len(), |next| next.first_mark as usize)];
    hash_words(hasher, entries, |entry| [entry.feature, bits(entry.value)]);
    hash_words(hasher, rows, |r| {
        [r.start, r.end, bits(r.q), bits(r.inverse), bits(r.smallest), bits(r.largest)]
    });
    hash_words(hasher, &data.examples[..count as usize], |e| {
        [e.first_row, e.rows, e.first_mark, e.marks, bits(e.y)]
    });
    hash_words(hasher, relevant, |&option| [option]);
    hash_words(hasher, &data.costs, |cost| [bits(cost.rho), bits(cost.root)]);
}

fn hash_words<T, const N: usize>(hasher: &mut XxHash3_64, items: &[T], words: impl Fn(&T) -> [u32; N]) {
    let mut bytes = Vec::new();
    for items in items.chunks(1024) {
        bytes.clear();
        bytes.extend(items.iter().map(|item| words(item).map(u32::to_le_bytes)));
        hasher.write(bytes.as_flattened().as_flattened());
    }
}
