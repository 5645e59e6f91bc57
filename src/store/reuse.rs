//! `--reuse`: takes outcomes and models from a finished folder, for the settings that a new sweep shares with it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::format::{Identity, counts_unseen};
use super::names::{MODEL, SUMMARY};
use super::{Stored, upgrade};
use crate::engine::Outcome;
use crate::error::{Result, refuse};
use crate::experiment::{Grid, Sweep};
use crate::model::Model;
use crate::words::counted;

/// The options that determine a stream's order and results, apart from the data and the setting.
const DECIDING: [&str; 6] = ["permutations", "skip_permutations", "seed", "epochs", "folds", "average"];

/// Reusable results, keyed by the new sweep's setting numbers.
#[derive(Default)]
pub(crate) struct Reused {
    pub outcomes: BTreeMap<usize, Vec<Outcome>>,
    models: BTreeMap<usize, PathBuf>,
    /// A note on why some stored settings must run again.
    pub remark: Option<String>,
}

fn keys(grids: &[Grid]) -> impl Iterator<Item = (String, usize)> {
    grids.iter().flat_map(|grid| grid.settings.clone().map(move |setting| (grid.key(setting), setting)))
}

fn check_fits(stored: &Stored, sweep: &Sweep) -> Result<()> {
    if let Some(shard) = &stored.manifest.identity.shard {
        refuse!("this is shard {shard}; join the shards first, with `streamsweep merge`");
    }
    let (orders, others): (Vec<_>, Vec<_>) = stored
        .experiment()?
        .differences(&sweep.experiment)
        .into_iter()
        .partition(|(name, _)| DECIDING.contains(name));
    let listed = |differences: Vec<(&str, String)>| {
        Vec::from_iter(differences.into_iter().map(|(_, text)| text)).join(", ")
    };
    if !orders.is_empty() {
        refuse!("it has other orders or scores: {}; give the same, or leave out --reuse", listed(orders));
    }
    if stored.manifest.identity.data != Identity::of(sweep).data || stored.manifest.task() != sweep.task() {
        let (size, own) =
            (stored.manifest.size(), (sweep.whole.examples.len(), sweep.whole.examples.features as u64));
        let what = match () {
            () if !others.is_empty() => listed(others),
            () if size != own => {
                format!("{} × {} values there and {} × {} here", size.0, size.1, own.0, own.1)
            }
            () => "values, labels, weights or held-out rows differ".into(),
        };
        refuse!("it has other data: {what}; give the same, or leave out --reuse");
    }
    Ok(())
}

impl Reused {
    /// Reads the `--reuse` folder. The result is empty if the sweep names none.
    pub fn read(sweep: &Sweep) -> Result<Self> {
        let Some(path) = &sweep.experiment.output.reuse else { return Ok(Self::default()) };
        let stored = Stored::open(path).map_err(|error| error.at("--reuse"))?;
        check_fits(&stored, sweep).map_err(|error| error.at(format!("--reuse {}", path.display())))?;
        let grids = stored
            .experiment()?
            .grids_on(&sweep.whole.examples, sweep.whole.coding.transform.indices.len())?;
        let stored_settings: HashMap<_, _> = keys(&grids).collect();
        let outcomes: HashMap<_, _> = stored.outcomes(sweep, &grids)?.outcomes.into_iter().collect();
        let earlier = stored.experiment()?;
        // Only a setting whose stored figures have today's meaning can be taken.
        let has_changed = |grid: &Grid| {
            let is_scored_alike = earlier.data.ignore_unseen == sweep.experiment.data.ignore_unseen
                || !(counts_unseen(sweep, grid)
                    || (sweep.experiment.data.ignore_unseen && sweep.has_held_out()));
            let is_rated_alike = earlier.rates_first_epoch() == sweep.experiment.rates_first_epoch();
            let is_corrected = stored.manifest.format_version == 1 && upgrade::is_corrected(grid);
            !is_scored_alike || !is_rated_alike || is_corrected
        };
        let winner = stored.table(SUMMARY)?.cell(0, "setting").and_then(|cell| cell.number());

        let (mut reused, mut lacking, sorts) = (Self::default(), 0, sweep.experiment.sorts_scores());
        for (old, setting) in
            keys(&sweep.grids).filter_map(|(key, setting)| Some((*stored_settings.get(&key)?, setting)))
        {
            let streams = old * sweep.orders()..(old + 1) * sweep.orders();
            let finished = streams.map(|stream| {
                outcomes.get(&stream).filter(|own| own.tally.is_sound() && !own.is_dropped()).cloned()
            });
            let Some(mut own) = finished.collect::<Option<Vec<_>>>() else { continue };
            if has_changed(sweep.grid_of(setting))
                || own.iter().any(|outcome| outcome.lacks_figures(&sweep.grid_of(setting).design, sorts))
            {
                lacking += 1;
                continue;
            }
            own.iter_mut().filter(|_| !sorts).for_each(Outcome::forget_sorted_figures);
            reused.outcomes.insert(setting, own);
            reused.models.insert(
                setting,
                if Some(old as f64) == winner { path.join(MODEL) } else { stored.saved_model(old) },
            );
        }
        reused.remark = (lacking > 0)
            .then(|| format!("it lacks some metrics of {}, which run again", counted(lacking, "setting")));
        Ok(reused)
    }

    /// A setting's stored model, unless its labels, columns or scales differ: such data can still give the same streams.
    pub fn model(&self, sweep: &Sweep, setting: usize) -> Option<Model> {
        let model = Model::read(self.models.get(&setting)?)
            .ok()
            .filter(|model| model.coding.reads_like(&sweep.whole.coding))?;
        Some(Model { learner: Model::describe(sweep.grid_of(setting), setting), ..model })
    }
}
