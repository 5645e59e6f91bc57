//! A finished results folder, opened again.

use std::path::{Path, PathBuf};

use super::draft::{Draft, draft, unwritable};
use super::envelope::version_of_json;
use super::names::{
    BOUNDS, CHECKPOINT, COMPARISONS, CURVES, DRAWN, IMPORTANCE, MANIFEST, MODEL, MODELS, SHARD, STREAMS,
    SUMMARY,
};
use super::tables::read_table;
use super::v1::{Identity, Manifest, VERSION};
use super::{Finished, v2};
use crate::error::{Error, Failure, Result, input_error, refuse, shortlist};
use crate::experiment::{Experiment, Shard, Sweep};
use crate::model::Model;
use crate::report::Report;
use crate::results::Table;

/// The results of an earlier run, or of one of its shards.
#[derive(Debug, Clone)]
pub struct Stored {
    path: PathBuf,
    pub(super) manifest: Manifest,
}

impl Stored {
    /// Opens a folder of this release or an earlier one.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, Error> {
        let path = path.into();
        let shown = path.display();
        let bytes =
            std::fs::read(path.join(MANIFEST)).map_err(|cause| match path.join(CHECKPOINT).exists() {
                true => {
                    input_error!("{shown}: the run has not finished; give its command again to resume it")
                }
                false => {
                    input_error!("{shown}: cannot read {MANIFEST}: {cause}; give the results folder of a run")
                }
            })?;
        let damaged =
            |cause| input_error!("{shown}: {MANIFEST} is damaged ({cause}); run the experiment again");
        match version_of_json(&bytes).map_err(damaged)? {
            VERSION => Ok(Self { manifest: serde_json::from_slice(&bytes).map_err(damaged)?, path }),
            other => refuse!(
                "{shown}: it has format {other}, but this streamsweep reads {VERSION}; install a newer one"
            ),
        }
    }

    /// The experiment that made it, with every run option at its default.
    pub fn experiment(&self) -> Result<Experiment, Error> {
        let text = &self.manifest.experiment_file;
        Experiment::parse(text)
            .map_err(|error| Failure::from(error).at(self.path.join(MANIFEST).display()).into())
    }

    /// Refuses a sweep whose streams are not those stored here.
    pub fn check_matches(&self, sweep: &Sweep) -> Result<(), Error> {
        Ok(self.check_is(&Identity::of(sweep))?)
    }

    fn check_is(&self, identity: &Identity) -> Result<()> {
        let shown = self.path.display();
        if identity.data != self.manifest.identity.data {
            refuse!("{shown}: the data is not what this run had; give that with --data and --test");
        }
        if identity.plan != self.manifest.identity.plan {
            refuse!("{shown}: this is the work of another experiment; give the right folder");
        }
        Ok(())
    }

    /// Its report, from its CSV files alone.
    pub fn report(&self) -> Result<Report<'static>, Error> {
        if let Some(shard) = &self.manifest.identity.shard {
            refuse!(
                "{}: this is shard {shard}; join the shards first, with `streamsweep merge`",
                self.path.display()
            );
        }
        let read = |name: &str| read_table(&self.path.join(name));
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
        })
    }

    pub(crate) fn streams(&self) -> Result<Table<'static>> {
        read_table(&self.path.join(STREAMS))
    }

    pub(super) fn saved_model(&self, setting: usize) -> PathBuf {
        self.path.join(format!("{MODELS}/setting-{setting}.json"))
    }

    pub(crate) fn saved_settings(&self) -> Vec<usize> {
        let files = std::fs::read_dir(self.path.join(MODELS)).into_iter().flatten().flatten();
        files
            .filter_map(|file| {
                file.file_name().to_str()?.strip_prefix("setting-")?.strip_suffix(".json")?.parse().ok()
            })
            .collect()
    }

    /// The winner's model, or that of a setting, if it is there.
    pub(crate) fn model(&self, setting: Option<usize>) -> Result<Option<Model>, Error> {
        let path = setting.map_or_else(|| self.path.join(MODEL), |setting| self.saved_model(setting));
        path.exists().then(|| Model::read(path)).transpose()
    }

    /// Writes `report.html`, `summary.md` and `summary.tex` again.
    pub fn redraw(&self) -> Result<(), Error> {
        let report = self.report()?;
        for (name, draw) in DRAWN {
            draft(self.path.join(name), |writer| writer.write_all(draw(&report).as_bytes()))
                .map(|(draft, _)| draft)
                .and_then(Draft::persist)
                .map_err(|cause| unwritable(&self.path, cause))?;
        }
        Ok(())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses shards that are foreign, repeated or missing.
    pub fn check_shards(shards: &[Self]) -> Result<(), Error> {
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

    /// A warning if shards ask for different results from their streams.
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
        let identity = Identity::of(sweep);
        shards.iter().map(|shard| shard.check_is(&identity).and_then(|()| shard.finished())).collect()
    }

    fn finished(&self) -> Result<Finished> {
        let path = self.path.join(SHARD);
        let unusable =
            |cause: &dyn std::fmt::Display| input_error!("{}: {cause}; run this shard again", path.display());
        match v2::read_finished(&std::fs::read(&path).map_err(|cause| unusable(&cause))?) {
            Ok((identity, finished)) if identity == self.manifest.identity => Ok(finished),
            Ok(_) => Err(unusable(&"it belongs to another run")),
            Err(flaw) => Err(unusable(&flaw)),
        }
    }
}
