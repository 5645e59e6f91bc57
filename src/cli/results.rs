//! The commands that look at data and results: `inspect`, `predict`, `trace` and `report`.

use streamsweep::{
    Backend, Dataset, Engine, Error, ErrorKind, Evaluation, Model, Result, RunOptions, Spelling, Stored,
    StoredStudy, Sweep,
};

use super::arguments::{InspectArguments, PredictArguments, ReportArguments, TableFormat, TraceArguments};
use super::output::{output, print, tell};
use super::sweep::rank_again;

fn cpu() -> Result<Engine> {
    let mut options = RunOptions::default();
    options.backend = Backend::Cpu;
    Engine::new(&options)
}

pub fn inspect(arguments: InspectArguments) -> Result<()> {
    let mut options = arguments.data.over_defaults()?.data;
    options.more_paths = arguments.files[1..].into();
    let lines = Dataset::read(&arguments.files[0], &options)?.inspect(&options)?;
    lines.into_iter().try_for_each(|(heading, value)| {
        print(format!("{:<10}{}", format!("{heading}:"), Spelling::Flag.apply(&value)))
    })
}

pub fn predict(arguments: PredictArguments) -> Result<()> {
    let (model, mut options) = (Model::read(&arguments.model)?, arguments.reading.over_defaults()?.data);
    options.more_paths = arguments.files[1..].into();
    let data = model.read_data(&arguments.files[0], &options)?;
    data.warnings().iter().for_each(|warning| tell(format!("warning: {warning}")));
    if arguments.probabilities {
        model.probability(0.0)?;
    }
    let (kept, mut failure) = (data.kept_rows(), None);
    let mut predictions =
        model.predictions(&data)?.map_while(|found| found.map_err(|error| failure = Some(error)).ok());
    if let skipped @ 1.. = kept.len() - data.rows() {
        tell(format!(
            "{skipped} of {} rows lack a value, and get an empty line; --missing=zero scores those that have any",
            kept.len()
        ));
    }
    output(|writer| {
        kept.into_iter().try_for_each(|is_kept| {
            if !is_kept {
                return writeln!(writer);
            }
            // With candidates there are fewer examples than rows.
            let Some((prediction, scores)) = predictions.next() else { return Ok(()) };
            write!(writer, "{}", prediction.to_string().replace('\n', " "))?;
            if let Some(Ok(probability)) = arguments.probabilities.then(|| model.probability(scores[0])) {
                write!(writer, "\t{probability:?}")?;
            }
            scores.iter().filter(|_| arguments.scores).try_for_each(|score| write!(writer, "\t{score:?}"))?;
            writeln!(writer)
        })
    })?;
    drop(predictions);
    failure.map_or(Ok(()), Err)?;
    // An evaluation error is ignored: the labels may be placeholders, and the predictions do not depend on them.
    if let Ok(Evaluation { metric, value: Some(value), warning, .. }) = model.evaluate(&data) {
        warning.inspect(|warning| tell(format!("warning: {warning}")));
        tell(format!("{metric}: {value}"));
    }
    Ok(())
}

pub fn trace(arguments: TraceArguments) -> Result<()> {
    let mut stored = streamsweep::StoredStream::open(&arguments.folder, arguments.stream)?;
    stored.experiment = arguments.moved.over(stored.experiment.clone())?;
    let (sweep, engine) = (stored.sweep()?, cpu()?);
    let mut traced = Ok(());
    output(|writer| {
        let (mut header, mut written) = (Some(Sweep::TRACE_COLUMNS.join(",") + "\n"), Ok(()));
        traced = sweep.trace(&engine, stored.stream, |cells| {
            if written.is_ok() {
                let line = cells.map(|cell| cell.to_string()).join(",");
                written = writeln!(writer, "{}{line}", header.take().unwrap_or_default());
            }
        });
        written
    })?;
    traced
}

fn report_study(study: &StoredStudy, arguments: ReportArguments) -> Result<()> {
    match arguments.format {
        _ if arguments.rank_by.is_some() => Err(Error::new(
            ErrorKind::Input,
            "a study chose its settings by its metric, so it cannot be ranked again; give --rank-by to `study`",
        )),
        Some(TableFormat::Markdown) => print(study.markdown()?.trim_end()),
        Some(TableFormat::Latex) => print(study.latex()?.trim_end()),
        None => print(study.page()?.display()),
    }
}

pub fn report(arguments: ReportArguments) -> Result<()> {
    if let Some(study) = StoredStudy::at(&arguments.folder) {
        return report_study(&study, arguments);
    }
    let mut stored = Stored::open(&arguments.folder)?;
    if let Some(metric) = arguments.rank_by {
        let experiment = arguments.run.over(arguments.moved.over(stored.experiment()?)?)?;
        rank_again(&stored, experiment, metric, arguments.format.is_none())?;
        if arguments.format.is_none() {
            return Ok(());
        }
        stored = Stored::open(&arguments.folder)?;
    }
    match arguments.format {
        Some(TableFormat::Markdown) => print(stored.report()?.markdown(arguments.top).trim_end()),
        Some(TableFormat::Latex) => print(stored.report()?.latex(arguments.top).trim_end()),
        None => stored.redraw().and_then(|()| print(stored.path().join("report.html").display())),
    }
}
