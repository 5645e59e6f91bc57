//! `--reuse`: the streams, curves and models that a finished folder has for another sweep.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::Stored;
use super::names::{CURVES, MODEL, STREAMS, SUMMARY};
use super::tables::{cell_reader, open_table, unreadable};
use super::v1::Identity;
use crate::engine::Outcome;
use crate::error::{Failure, Result, refuse};
use crate::experiment::Sweep;
use crate::learner::Status;
use crate::model::Model;
use crate::results::revival::revive;
use crate::results::{Cell, Metric, curves};
use crate::words::{counted, parse_number};

/// The options that decide the orders and the figures, beside the data.
const DECIDING: [&str; 6] = ["permutations", "skip_permutations", "seed", "epochs", "folds", "average"];

/// By the settings of the sweep that reuses them.
#[derive(Default)]
pub(crate) struct Reused {
    pub outcomes: BTreeMap<usize, Vec<Outcome>>,
    pub curves: BTreeMap<usize, Vec<Vec<Cell>>>,
    models: BTreeMap<usize, PathBuf>,
    /// Why some that are there run again.
    pub remark: Option<String>,
}

/// Equal for two settings that are the same. The first release had no `join`, and its streams had the default.
fn key<'a>(algorithm: &str, parameters: impl Iterator<Item = (&'a str, String)>) -> String {
    let present =
        parameters.filter(|(name, value)| !value.is_empty() && (*name, &**value) != ("join", "update"));
    let mut words = Vec::from_iter(present.map(|(name, value)| format!("{name}={}", value.trim_start())));
    words.sort_unstable();
    format!("{algorithm} {}", words.join(" "))
}

fn check_fits(stored: &Stored, sweep: &Sweep, identity: &Identity) -> Result<()> {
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
    if stored.manifest.identity.data != identity.data || stored.manifest.task() != sweep.task() {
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
    /// Nothing, unless the sweep names a folder.
    pub fn read(sweep: &Sweep, metric: &Metric) -> Result<Self> {
        let Some(path) = &sweep.experiment.run.reuse else { return Ok(Self::default()) };
        let (stored, identity) =
            (Stored::open(path).map_err(|error| Failure::from(error).at("--reuse"))?, Identity::of(sweep));
        check_fits(&stored, sweep, &identity)
            .map_err(|error| error.at(format!("--reuse {}", path.display())))?;
        // To rank a folder again is no reason to run its streams for the columns of a later release.
        let may_lack = sweep.experiment.run.out.as_ref() == Some(path) && metric.is_always_stored();
        let mut reused = Self::default();
        let heirs = reused.read_streams(&path.join(STREAMS), sweep, may_lack)?;
        reused.read_curves(&path.join(CURVES), &heirs)?;
        let winner =
            open_table(&path.join(SUMMARY))?.1.flatten().next().and_then(|row| row.get(0)?.parse().ok());
        for (&old, settings) in &heirs {
            let file = if Some(old) == winner { path.join(MODEL) } else { stored.saved_model(old) };
            reused.models.extend(settings.iter().map(|&setting| (setting, file.clone())));
        }
        Ok(reused)
    }

    /// Gives the sweep's settings for each stored one that is of use.
    fn read_streams(
        &mut self,
        path: &Path,
        sweep: &Sweep,
        may_lack: bool,
    ) -> Result<BTreeMap<usize, Vec<usize>>> {
        let mut wanted: HashMap<String, Vec<usize>> = HashMap::new();
        for (grid, setting) in
            sweep.grids.iter().flat_map(|grid| grid.settings.clone().map(move |at| (grid, at)))
        {
            let point = grid.point(setting);
            let values = grid.names().filter_map(|name| Some((name, grid.value(&point, name)?.to_string())));
            wanted.entry(key(grid.algorithm.name(), values)).or_default().push(setting);
        }
        let (columns, mut records) = open_table(path)?;
        let parameters = 2..columns.iter().position(|name| name == "permutation").unwrap_or(0);
        let figures = columns.iter().enumerate().skip(parameters.end);
        let figures = BTreeMap::from_iter(figures.map(|(at, name)| (name.as_str(), at)));
        let (mut heirs, mut lacking, sorts) = (BTreeMap::new(), 0, sweep.experiment.sorts_scores());
        for old in 0.. {
            let rows = records
                .by_ref()
                .take(sweep.orders())
                .collect::<csv::Result<Vec<_>>>()
                .map_err(|cause| unreadable(path, cause))?;
            let Some(first) = rows.first().filter(|_| rows.len() == sweep.orders() && parameters.end >= 2)
            else {
                break;
            };
            let own =
                key(&first[1], parameters.clone().map(|at| (columns[at].as_str(), first[at].to_owned())));
            let Some(settings) = wanted.get(&own) else { continue };
            let design = &sweep.grid_of(settings[0]).design;
            let outcome = |(at, row): (usize, &csv::StringRecord)| {
                let text = |name: &str| figures.get(name).map_or("", |&at| &row[at]);
                let status = text("status").parse().ok().filter(|&status| status != Status::Dropped)?;
                let hash = u64::from_str_radix(text("state_hash"), 16)
                    .ok()
                    .or((status != Status::Ok).then_some(0))?;
                let is_hidden = |name: &str| !sorts && ["test_auc", "test_average_precision"].contains(&name);
                let cell = |name: &str| parse_number(text(name)).filter(|_| !is_hidden(name));
                revive(design, (status, hash), figures.contains_key("test_f1"), cell)
                    .filter(|_| row[0].parse() == Ok(old * sweep.orders() + at))
            };
            let Some(outcomes) = rows.iter().enumerate().map(outcome).collect::<Option<Vec<_>>>() else {
                continue;
            };
            if !may_lack && outcomes.iter().any(|outcome| outcome.lacks_figures(design, sorts)) {
                lacking += 1;
                continue;
            }
            self.outcomes.extend(settings.iter().map(|&setting| (setting, outcomes.clone())));
            heirs.extend(wanted.remove(&own).map(|settings| (old, settings)));
        }
        self.remark = (lacking > 0)
            .then(|| format!("it lacks some metrics of {}, which run again", counted(lacking, "setting")));
        Ok(heirs)
    }

    fn read_curves(&mut self, path: &Path, heirs: &BTreeMap<usize, Vec<usize>>) -> Result<()> {
        let (columns, records) = open_table(path)?;
        let place =
            |name: String| Some((columns.iter().rposition(|column| *column == name)?, cell_reader(&name)));
        let Some(places) = curves::columns().map(place).collect::<Option<Vec<_>>>() else { return Ok(()) };
        for row in records {
            let row = row.map_err(|cause| unreadable(path, cause))?;
            for &setting in row[0].parse().ok().and_then(|old| heirs.get(&old)).into_iter().flatten() {
                self.curves
                    .entry(setting)
                    .or_default()
                    .push(places.iter().map(|(at, read)| read(&row[*at])).collect());
            }
        }
        Ok(())
    }

    /// The same streams can come from data with other labels, columns or scales, which a model holds.
    pub fn model(&self, sweep: &Sweep, setting: usize) -> Option<Model> {
        let model = Model::read(self.models.get(&setting)?)
            .ok()
            .filter(|model| model.coding.reads_like(&sweep.whole.coding))?;
        Some(Model { learner: Model::describe(sweep.grid_of(setting), setting), ..model })
    }
}
