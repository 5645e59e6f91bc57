//! Writes every file of a run's results, each beside its place.

use std::fs::File;
use std::io::{Result, Write};
use std::path::Path;

use super::bytes::write_outcomes;
use super::folder::{Draft, draft, sync};
use super::format::{Identity, Manifest};
use super::names::{
    BOUNDS, COMPARISONS, CURVES, DRAWN, IMPORTANCE, MANIFEST, MODEL, MODELS, OUTCOMES, PAGE, STREAMS, SUMMARY,
};
use crate::model::Model;
use crate::report::Report;
use crate::results::{Results, Table};

/// A table of so many rows is written on a thread of its own.
const LARGE_TABLE: usize = 1 << 15;

/// All but the drawn ones are on the disk when this returns, having waited for it together. The manifest is the last.
pub(super) fn draft_results(folder: &Path, results: &Results, identity: &Identity) -> Result<Vec<Draft>> {
    let text = |name: &str, text: &[u8]| draft(folder.join(name), |writer| writer.write_all(text));
    let model = |name: &str, model: Model| text(name, model.to_json().as_bytes());
    let table = |name: &str, table: &Table| {
        draft(folder.join(name), |writer: &mut dyn Write| table.write_csv(writer))
    };
    let synced = |(draft, file): (Draft, File)| sync(&file).map(|()| draft);
    let (streams, is_whole) = (results.streams(), results.found.sweep.experiment.output.shard.is_none());
    let (mut tables, report) = (vec![(STREAMS, &streams)], is_whole.then(|| Report::of(results)));
    if let Some(Report { summary, curves, comparisons, bounds, importance, .. }) = &report {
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
        waiting.push(scope.spawn(move || {
            synced(draft(folder.join(OUTCOMES), |writer| write_outcomes(writer, results, identity))?)
        }));
        let manifest = serde_json::to_string_pretty(&Manifest::new(results, identity.clone()))? + "\n";
        waiting.push(sync_meanwhile(text(MANIFEST, manifest.as_bytes())?));
        for (setting, saved) in results.saved_models() {
            std::fs::create_dir_all(folder.join(MODELS))?;
            drafts.push(synced(model(&format!("{MODELS}/setting-{setting}.json"), saved)?)?);
        }
        for (report, (name, draw)) in report.iter().flat_map(|report| DRAWN.map(|drawn| (report, drawn))) {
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
