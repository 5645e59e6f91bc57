//! The results folder of a sweep.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bytes::write_outcomes;
use super::folder::{Claim, Draft, draft, sync, sync_all, unwritable};
use super::format::{Identity, Manifest};
use super::names::{
    self, BOUNDS, CHECKPOINT, COMPARISONS, CURVES, DRAWN, EXPERIMENT, IMPORTANCE, LEADER, MANIFEST, MODEL,
    MODELS, OUTCOMES, PAGE, STREAMS, SUMMARY, WINNER,
};
use super::{Checkpoints, SavedWork, Steps, Stored};
use crate::engine::Engine;
use crate::error::{Result, refuse};
use crate::experiment::{Models, Sweep};
use crate::model::Model;
use crate::report::Report;
use crate::results::{Results, Table};

pub(crate) struct Output<'a> {
    sweep: &'a Sweep,
    identity: Identity,
    claim: Claim,
    pub checkpoints: Checkpoints,
    /// The folder holds a finished run of the same streams, so its bounds and models are still valid.
    is_rerun: bool,
    /// There is no [`EXPERIMENT`] file, or an earlier search wrote it and nobody has changed it.
    may_replace_experiment: bool,
}

/// Describes any work in the folder that belongs to another run.
fn foreign_work(claim: &Claim, owners: &[Identity], own: &Identity) -> Option<String> {
    match owners.iter().find(|&owner| owner != own) {
        Some(other) if other.plan != own.plan => Some("the work of another experiment".into()),
        Some(other) if other.data != own.data => {
            Some("work on other data, or the data has changed since".into())
        }
        Some(other) => {
            Some(other.shard.as_ref().map_or("a whole run".into(), |shard| format!("shard {shard}")))
        }
        None if owners.is_empty() => claim.first_of(names::all()),
        None => None,
    }
}

impl<'a> Output<'a> {
    /// Locks the sweep's folder, and returns the work that an earlier run of the same streams saved there.
    pub fn claim(sweep: &'a Sweep) -> Result<(Self, SavedWork)> {
        let (options, identity) = (&sweep.experiment.output, Identity::of(sweep));
        let path = options.out.clone().unwrap_or_else(|| default_path(sweep, &identity));
        let claim = Claim::new(path.clone())?;
        let checkpoints = Checkpoints::new(&path, identity.clone(), options.checkpoint_seconds)?;
        let mut saved = checkpoints
            .read(sweep)
            .or_else(|error| if options.force { Ok(SavedWork::default()) } else { Err(error) })?;
        let stored = Stored::open(&path).ok();
        let written =
            stored.as_ref().map(|stored| &stored.manifest).filter(|manifest| manifest.refined_from.is_some());
        let may_replace_experiment = !path.join(EXPERIMENT).exists()
            || written.is_some_and(|own| {
                std::fs::read(path.join(EXPERIMENT)).is_ok_and(|text| text == own.experiment_file.as_bytes())
            });
        let earlier = stored.map(|stored| match &stored.manifest.refined_from {
            Some(plan) if *plan == identity.plan => {
                Identity { plan: plan.clone(), ..stored.current_identity(sweep) }
            }
            _ => stored.current_identity(sweep),
        });
        let is_rerun = !options.force && earlier.as_ref() == Some(&identity);
        // A run killed while replacing its files leaves no manifest, but does leave a checkpoint that identifies it.
        let owners =
            if saved.identities.is_empty() { Vec::from_iter(earlier) } else { saved.identities.clone() };
        let foreign = foreign_work(&claim, &owners, &identity);
        claim.check_is_free(foreign.as_ref(), options.force)?;
        if foreign.is_some() || saved.identities.is_empty() {
            saved = SavedWork { damaged: saved.damaged, ..SavedWork::default() };
            checkpoints.remove().map_err(|cause| unwritable(&path, cause))?;
        }
        Ok((Self { sweep, identity, claim, checkpoints, is_rerun, may_replace_experiment }, saved))
    }

    pub fn path(&self) -> &Path {
        &self.claim.path
    }

    /// The place for the sweeps of a refining search. It marks the folder as begun.
    pub fn steps(&self) -> Result<Steps> {
        self.checkpoints.mark().map_err(|cause| unwritable(self.path(), cause))?;
        Ok(Steps::new(
            self.path().join(CHECKPOINT).join("steps"),
            self.sweep.experiment.output.checkpoint_seconds,
        ))
    }

    /// An interrupt leaves the folder as it was.
    pub fn write(&self, results: &Results, engine: Option<&Engine>) -> Result<()> {
        let theirs = &results.found.sweep;
        let is_same = Arc::ptr_eq(&theirs.whole, &self.sweep.whole)
            && theirs.experiment.output.shard == self.sweep.experiment.output.shard;
        if !is_same && Identity::of(theirs) != self.identity {
            refuse!(
                "{}: this folder was claimed for another sweep; claim one for this sweep",
                self.path().display()
            );
        }
        let is_stopped = &|| engine.is_some_and(|engine| engine.interrupter().is_pending());
        self.replace_files(results, is_stopped).or_else(|cause| {
            engine.map_or(Ok(()), Engine::check_interrupt).and(Err(unwritable(self.path(), cause)))
        })
    }

    /// Earlier results stay whole until every new file is on disk.
    fn replace_files(&self, results: &Results, is_stopped: &dyn Fn() -> bool) -> std::io::Result<()> {
        let own = &results.found.sweep;
        let identity = if own.refined_from.is_some() { &Identity::of(own) } else { &self.identity };
        let mut drafts = draft_results(self.path(), results, identity, is_stopped)?;
        if own.refined_from.is_some() && self.may_replace_experiment {
            let text = results.overview().experiment_file;
            drafts.insert(
                0,
                draft(self.path().join(EXPERIMENT), |writer| writer.write_all(text.as_bytes()))?.0,
            );
        }
        self.checkpoints.mark()?;
        self.claim.replace(self.outdated(), drafts)?;
        self.checkpoints.remove()
    }

    /// The files to remove from an earlier run. A rerun keeps the bounds and models that it does not ask for again.
    fn outdated(&self) -> impl Iterator<Item = PathBuf> {
        let keeps_bounds = self.is_rerun && !self.sweep.experiment.wants_bounds();
        // Data with other labels, columns or scales can give the same streams. A model stores those, so compare them.
        let keeps_models = self.is_rerun
            && self.sweep.experiment.save_models == Models::Best(0)
            && self.path().join(MODELS).exists()
            && Model::read(self.path().join(MODEL))
                .is_ok_and(|earlier| earlier.coding.reads_like(&self.sweep.whole.coding));
        let files = names::all().filter(move |&name| !(keeps_bounds && name == BOUNDS));
        let files = files.chain((self.may_replace_experiment && !self.is_rerun).then_some(EXPERIMENT));
        let models = std::fs::read_dir(self.path().join(MODELS)).into_iter().flatten().flatten();
        let models = models
            .filter(move |entry| !keeps_models && entry.file_name().to_string_lossy().starts_with("setting-"))
            .map(|entry| entry.path());
        files.map(|name| self.path().join(name)).chain(models)
    }
}

/// The fingerprint of a sweep's plan.
pub(crate) fn plan_of(sweep: &Sweep) -> String {
    Identity::of(sweep).plan
}

fn default_path(sweep: &Sweep, identity: &Identity) -> PathBuf {
    let file =
        sweep.experiment.data.path.as_deref().and_then(Path::file_prefix).map(|name| name.to_string_lossy());
    let hash = twox_hash::XxHash3_64::oneshot(format!("{}{}", identity.plan, identity.data).as_bytes()) >> 32;
    let shard = identity
        .shard
        .as_ref()
        .map(|shard| format!("-shard-{}", shard.replace('/', "-of-")))
        .unwrap_or_default();
    Path::new("results")
        .join(format!("{}-{hash:08x}{shard}", file.filter(|name| name != "-").unwrap_or("data".into())))
}

/// A table with at least this many rows is written on its own thread.
const LARGE_TABLE: usize = 1 << 15;

/// Writes drafts of all result files, and syncs all but the [`DRAWN`] ones, mostly in parallel. The manifest comes last.
pub(super) fn draft_results(
    folder: &Path,
    results: &Results,
    identity: &Identity,
    is_stopped: &dyn Fn() -> bool,
) -> std::io::Result<Vec<Draft>> {
    let go_on = || if is_stopped() { Err(std::io::ErrorKind::Interrupted) } else { Ok(()) };
    let text = |name: &str, text: &[u8]| draft(folder.join(name), |writer| writer.write_all(text));
    let model = |name: &str, model: Model| text(name, model.to_json().as_bytes());
    let table = |name: &str, table: &Table| {
        draft(folder.join(name), |writer: &mut dyn Write| table.write_csv(writer))
    };
    let synced = |(draft, file): (Draft, File)| sync(&file).map(|()| draft);
    let (streams, is_whole) = (results.streams(), results.found.sweep.experiment.output.shard.is_none());
    let (mut tables, report) = (vec![(STREAMS, &streams)], is_whole.then(|| Report::of(results)));
    if let Some(Report { summary, curves, comparisons, bounds, importance, leader, .. }) = &report {
        tables.extend(leader.as_ref().map(|leader| (LEADER, leader)));
        tables.extend([(SUMMARY, summary), (CURVES, curves), (COMPARISONS, comparisons)]);
        tables.extend(bounds.as_ref().map(|bounds| (BOUNDS, bounds)));
        tables.extend((importance.rows().len() > 0).then_some((IMPORTANCE, importance)));
    }
    std::thread::scope(|scope| {
        let (mut drafts, mut waiting) = (Vec::new(), Vec::new());
        let sync_meanwhile = |written| scope.spawn(move || synced(written));
        for (name, own) in tables {
            waiting.push(match own.rows().len() {
                LARGE_TABLE.. => scope.spawn(move || synced(table(name, own)?)),
                _ => sync_meanwhile(table(name, own)?),
            });
        }
        waiting.extend(results.best_model().map(|best| model(MODEL, best)).transpose()?.map(sync_meanwhile));
        if let Some(Ok(Some(bytes))) = results.winner().map(|winner| winner.learner(None)) {
            waiting.push(sync_meanwhile(text(WINNER, &bytes)?));
        }
        waiting.push(scope.spawn(move || {
            synced(draft(folder.join(OUTCOMES), |writer| write_outcomes(writer, results, identity))?)
        }));
        let manifest = serde_json::to_string_pretty(&Manifest::new(results, identity.clone()))? + "\n";
        waiting.push(sync_meanwhile(text(MANIFEST, manifest.as_bytes())?));
        for (setting, saved) in results.saved_models() {
            go_on()?;
            if drafts.is_empty() {
                std::fs::create_dir_all(folder.join(MODELS))?;
            }
            drafts.push(model(&format!("{MODELS}/setting-{setting}.json"), saved)?.0);
        }
        sync_all(&drafts)?;
        for (report, (name, draw)) in report.iter().flat_map(|report| DRAWN.map(|drawn| (report, drawn))) {
            go_on()?;
            if name != PAGE || !results.found.sweep.experiment.output.no_report {
                drafts.push(text(name, draw(report).as_bytes())?.0);
            }
        }
        for thread in waiting {
            drafts.push(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(drafts)
    })
}
