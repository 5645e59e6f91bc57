//! A finished results folder, opened again.

use std::path::{Path, PathBuf};

use super::bytes::read_finished;
use super::envelope::version_of_json;
use super::folder::{Draft, draft, unwritable};
use super::format::{Identity, MANIFEST_VERSION, Manifest};
use super::names::{
    BOUNDS, CHECKPOINT, COMPARISONS, CURVES, DRAWN, IMPORTANCE, MANIFEST, MODEL, MODELS, OUTCOMES, STREAMS,
    SUMMARY,
};
use super::names::{LEADER, STUDY};
use super::{Finished, upgrade};
use crate::error::{Result, input_error, refuse, shortlist};
use crate::experiment::{Experiment, Grid, Shard, Sweep};
use crate::model::Model;
use crate::report::Report;
use crate::results::{Cell, Table};
use crate::words::parse_number;

/// The results of an earlier run, or of one of its shards.
#[derive(Debug, Clone)]
pub struct Stored {
    path: PathBuf,
    pub(super) manifest: Manifest,
    /// Parameters of an old formula that were renamed when the folder was read.
    renamed: Vec<String>,
}

impl Stored {
    /// Opens a folder of this release or an earlier one.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let shown = path.display();
        let bytes = std::fs::read(path.join(MANIFEST)).map_err(|cause| match () {
            () if path.join(CHECKPOINT).exists() => {
                input_error!("{shown}: the run has not finished; give its command again to resume it")
            }
            () if path.join(STUDY).exists() => {
                input_error!(
                    "{shown}: this is a study; open its study.csv, or give the results folder of a run"
                )
            }
            () => {
                input_error!("{shown}: cannot read {MANIFEST}: {cause}; give the results folder of a run")
            }
        })?;
        let damaged =
            |cause| input_error!("{shown}: {MANIFEST} is damaged ({cause}); run the experiment again");
        let (manifest, renamed) = match version_of_json(&bytes).map_err(damaged)? {
            1 => upgrade::manifest(&bytes).map_err(damaged)?,
            MANIFEST_VERSION => (serde_json::from_slice(&bytes).map_err(damaged)?, Vec::new()),
            other => refuse!(
                "{shown}: it has format {other}, but this streamsweep reads up to {MANIFEST_VERSION}; install a newer one"
            ),
        };
        Ok(Self { path, manifest, renamed })
    }

    /// The experiment that produced the results, with every run option at its default. A live sweep has none that could
    /// give them again.
    pub fn experiment(&self) -> Result<Experiment> {
        if self.path.join(LEADER).exists() {
            refuse!(
                "{}: a live sweep keeps no rows, so its streams cannot be traced, reused or ranked again; run `sweep` on \
                 its files, or sort summary.csv",
                self.path.display()
            );
        }
        let text = &self.manifest.experiment_file;
        let mut experiment =
            Experiment::parse_stored(text).map_err(|error| error.at(self.path.join(MANIFEST).display()))?;
        experiment.finish_upgrade(self.manifest.task());
        if self.manifest.format_version == 1 {
            experiment.rank_by = Some(self.manifest.ranked_by.clone());
        }
        Ok(experiment)
    }

    /// Refuses a sweep whose streams are not those stored here.
    pub fn check_matches(&self, sweep: &Sweep) -> Result<()> {
        if self.manifest.format_version == 1 {
            return upgrade::check_identity(self.identity(), sweep, &self.path);
        }
        self.identity().check_is(&Identity::of(sweep), &self.path)
    }

    /// The identity that the stored work has today, if it is that of `sweep`.
    pub(super) fn current_identity(&self, sweep: &Sweep) -> Identity {
        match self.manifest.format_version {
            1 => upgrade::identity(self.identity().clone(), sweep),
            _ => self.identity().clone(),
        }
    }

    pub(super) fn identity(&self) -> &Identity {
        &self.manifest.identity
    }

    /// Rebuilds the report from the manifest and the CSV files.
    pub fn report(&self) -> Result<Report<'static>> {
        if let Some(shard) = &self.manifest.identity.shard {
            refuse!(
                "{}: this is shard {shard}; join the shards first, with `streamsweep merge`",
                self.path.display()
            );
        }
        let read = |name: &str| self.table(name);
        Ok(Report {
            overview: self.manifest.clone().into_overview(),
            summary: read(SUMMARY)?,
            curves: read(CURVES)?,
            comparisons: read(COMPARISONS)?,
            importance: match self.path.join(IMPORTANCE).exists() {
                true => read(IMPORTANCE)?,
                false => Table::of_rows(["learner", "term", "share"], Vec::new()),
            },
            bounds: self.path.join(BOUNDS).exists().then(|| read(BOUNDS)).transpose()?,
            leader: self.path.join(LEADER).exists().then(|| read(LEADER)).transpose()?,
        })
    }

    /// `streams.csv`
    pub fn streams(&self) -> Result<Table<'static>> {
        self.table(STREAMS)
    }

    pub(super) fn table(&self, name: &str) -> Result<Table<'static>> {
        read_table(&self.path.join(name), |columns| match self.manifest.format_version {
            1 => upgrade::columns(columns, self.manifest.task(), &self.renamed),
            _ => columns.into_iter().zip(0..).collect(),
        })
    }

    pub(super) fn saved_model(&self, setting: usize) -> PathBuf {
        self.path.join(format!("{MODELS}/setting-{setting}.json"))
    }

    fn saved_settings(&self) -> Vec<usize> {
        let files = std::fs::read_dir(self.path.join(MODELS)).into_iter().flatten().flatten();
        files
            .filter_map(|file| {
                file.file_name().to_str()?.strip_prefix("setting-")?.strip_suffix(".json")?.parse().ok()
            })
            .collect()
    }

    /// The best setting's model, if its stream finished.
    pub fn best_model(&self) -> Result<Option<Model>> {
        let path = self.path.join(MODEL);
        path.exists().then(|| Model::read(path)).transpose()
    }

    /// The models that `--save-models` saved, each with its setting's number.
    pub fn saved_models(&self) -> Result<Vec<(usize, Model)>> {
        self.saved_settings()
            .into_iter()
            .map(|setting| Ok((setting, Model::read(self.saved_model(setting))?)))
            .collect()
    }

    /// Writes `report.html`, `summary.md` and `summary.tex` again.
    pub fn redraw(&self) -> Result<()> {
        let report = self.report()?;
        for (name, draw) in DRAWN {
            draft(self.path.join(name), |writer| writer.write_all(draw(&report).as_bytes()))
                .map(|(draft, _)| draft)
                .and_then(Draft::persist)
                .map_err(|cause| unwritable(&self.path, cause))?;
        }
        Ok(())
    }

    /// The folder's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses shards that belong to another sweep or split, are repeated, or are missing.
    pub fn check_shards(shards: &[Self]) -> Result<()> {
        let Some(first) = shards.first() else {
            refuse!("there is nothing to merge; give the shards' folders")
        };
        let (mut found, mut parts) = (std::collections::BTreeMap::new(), None);
        for stored in shards {
            let (shown, others) = (stored.path.display(), first.path.display());
            let Some(shard) =
                stored.manifest.identity.shard.as_ref().and_then(|shard| shard.parse::<Shard>().ok())
            else {
                refuse!(
                    "{shown}: this is a whole run, not a shard; give folders that were written with --shard"
                );
            };
            if !stored.manifest.identity.is_of_one_sweep_with(&first.manifest.identity) {
                refuse!(
                    "{shown}: this shard is foreign, of another experiment or other data than {others}; leave one out"
                );
            }
            if *parts.get_or_insert(shard.parts) != shard.parts {
                refuse!("{shown}: shard {shard} is foreign, from another split than {others}; leave one out");
            }
            if let Some(earlier) = found.insert(shard.part, &stored.path) {
                refuse!("{shown}: shard {shard} is repeated, after {}; give it once", earlier.display());
            }
        }
        let parts = parts.unwrap_or(0);
        let missing: Vec<_> = (1..=parts)
            .filter(|part| !found.contains_key(part))
            .map(|part| format!("{part}/{parts}"))
            .collect();
        if !missing.is_empty() {
            refuse!("shard {} is missing; run it with --shard, and add its folder", shortlist(&missing, 20));
        }
        Ok(())
    }

    /// A warning if the shards differ in options that affect the merged results, such as `--rank-by`.
    pub(crate) fn disagreement(shards: &[Self]) -> Option<String> {
        let wishes = |stored: &Self| {
            let Experiment { curves, save_models, bounds, comparator, .. } = stored.experiment().ok()?;
            Some((stored.manifest.ranked_by.clone(), curves, save_models, bounds, comparator.is_some()))
        };
        let (first, others) = shards.split_first()?;
        let own = wishes(first);
        let other = others.iter().find(|&other| wishes(other) != own)?;
        Some(format!(
            "{} and {} differ in --rank-by, --curves, --save-models or --bounds; name first the shard whose \
             options you want",
            first.path.display(),
            other.path.display()
        ))
    }

    /// The work of all the shards of a sweep.
    pub(crate) fn work_of(shards: &[Self], sweep: &Sweep) -> Result<Vec<Finished>> {
        Self::check_shards(shards)?;
        shards
            .iter()
            .map(|shard| shard.check_matches(sweep).and_then(|()| shard.outcomes(sweep, &sweep.grids)))
            .collect()
    }

    /// Reads the stored outcomes. `grids` are the stored experiment's grids, built on the data of `sweep`.
    pub(super) fn outcomes(&self, sweep: &Sweep, grids: &[Grid]) -> Result<Finished> {
        let name = match (self.manifest.format_version, &self.manifest.identity.shard) {
            (1, None) => return Ok(upgrade::outcomes_of_table(&self.streams()?, grids, sweep.orders())),
            (1, Some(_)) => upgrade::OLD_OUTCOMES,
            _ => OUTCOMES,
        };
        let path = self.path.join(name);
        let unusable = |cause: &dyn std::fmt::Display| {
            input_error!("{}: {cause}; run its streams again", path.display())
        };
        match read_finished(&std::fs::read(&path).map_err(|cause| unusable(&cause))?, sweep) {
            Ok((identity, finished)) if identity == self.current_identity(sweep) => Ok(finished),
            Ok(_) => Err(unusable(&"it belongs to another run")),
            Err(flaw) => Err(unusable(&flaw)),
        }
    }
}

/// Columns that hold text, though their cells may look like numbers.
const TEXT_COLUMNS: [&str; 3] = ["state_hash", "learner", "step"];
const COUNT_COLUMNS: &str = "stream setting permutation fold streams failed dropped rounds mistakes ties updates support \
                             false_positives false_negatives kappa_violations floor_decisions";

/// The parser that turns a column's text back into the cells that were written.
fn cell_reader(column: &str) -> fn(&str) -> Cell {
    fn text(text: &str) -> Cell {
        if text.is_empty() { Cell::Empty } else { Cell::text(text.trim_start()) }
    }
    fn number(cell: &str) -> Cell {
        parse_number(cell).map_or_else(|| text(cell), Cell::Number)
    }
    match column {
        _ if TEXT_COLUMNS.contains(&column) => text,
        _ if COUNT_COLUMNS.split(' ').any(|name| name == column) => {
            |cell| cell.parse().map_or_else(|_| number(cell), Cell::Integer)
        }
        _ => number,
    }
}

/// `choose` maps the file's column names to the table's, each paired with its column's position in the file.
pub(super) fn read_table(
    path: &Path,
    choose: impl FnOnce(Vec<String>) -> Vec<(String, usize)>,
) -> Result<Table<'static>> {
    let read = || {
        let mut reader = csv::Reader::from_path(path)?;
        let (columns, places): (Vec<_>, Vec<_>) =
            choose(reader.headers()?.iter().map(String::from).collect()).into_iter().unzip();
        // One string per row takes far less memory than parsed cells.
        let join = |record: csv::StringRecord| {
            Vec::from_iter(places.iter().map(|&at| record[at].replace('\n', " "))).join("\n")
        };
        Ok((columns, reader.into_records().map(|record| record.map(join)).collect::<csv::Result<Vec<_>>>()?))
    };
    let (columns, rows): (Vec<String>, _) = read().map_err(|cause: csv::Error| {
        input_error!("{}: cannot be read: {cause}; run the experiment again", path.display())
    })?;
    let (readers, len) = (Vec::from_iter(columns.iter().map(|column| cell_reader(column))), rows.len());
    Ok(Table::new(columns, len, None, move |at| {
        rows[at].split('\n').zip(&readers).map(|(text, read)| read(text)).collect()
    }))
}
