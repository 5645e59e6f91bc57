//! The `live` command.

use std::path::{Path, PathBuf};

use clap::{Arg, Args};
use streamsweep::{Engine, Error, ErrorKind, Experiment, LiveOptions, LiveSweep, Report, Result};

use super::arguments::SweepArguments;
use super::output::{print, tell};
use super::progress::Reporter;
use super::signals;
use super::sweep::{LEADERS, fail_if};

#[derive(Args)]
pub struct LiveArguments {
    /// An experiment file with the learners and options, in place of an algorithm
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    /// The rounds in which a setting's record fades by half [default: it never fades]
    #[arg(long, value_name = "H")]
    half_life: Option<f64>,
    /// The labels; of two, the last is positive [default: those of the first rows]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', allow_hyphen_values = true)]
    classes: Vec<String>,
    /// Write the leader's prediction for each row, before it sees the label, with any probability; - is standard output
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    sweep: SweepArguments,
}

/// Fits the help of an argument that `live` shares with `sweep`. A hidden option is still read, and refused with the reason.
pub fn fitted(argument: Arg) -> Arg {
    let mut refused = LiveOptions::refused().chain([
        "dry-run",
        "split",
        "comparator",
        "skip-permutations",
        "rates",
        "metrics",
        "unweighted-scores",
    ]);
    match (argument.get_id().as_str(), argument.get_long()) {
        ("words", _) => argument.help(
            "Any more files, one of the algorithms that `sweep --help` lists, and its parameters. VALUES is a value, a \
             comma list, lin:FROM:TO:COUNT or log:FROM:TO:COUNT. With no algorithm, a standard grid runs",
        ),
        (_, Some("out")) => argument.help("The folder of the state and the results"),
        (_, Some("bits")) => argument.help("Hash text and ids into 2^N features [default: 18]"),
        (_, Some(long)) if refused.any(|own| own == long) => argument.hide(true),
        _ => argument,
    }
}

/// The allocator keeps freed memory for the next wave of a sweep. A live sweep has no waves, and would hold up to 25 MB in vain.
#[allow(unsafe_code)]
fn return_memory_soon() {
    const MILLISECONDS: std::ffi::c_long = 10;
    // SAFETY: the command has started no other thread yet that could read the option.
    unsafe { libmimalloc_sys::mi_option_set_default(libmimalloc_sys::mi_option_purge_delay, MILLISECONDS) };
}

pub fn run(arguments: LiveArguments) -> Result<()> {
    return_memory_soon();
    let (experiment, is_dry) =
        arguments.sweep.over(arguments.experiment.map(Experiment::read).transpose()?)?;
    if is_dry {
        return Err(Error::new(ErrorKind::Input, "a live sweep has no --dry-run; leave it out"));
    }
    let (mut options, predictions) = (LiveOptions::default(), arguments.predictions.as_deref());
    (options.half_life, options.classes) = (arguments.half_life, arguments.classes);
    // The length of a stream is unknown, so there is no progress bar.
    let (engine, reporter) = (Engine::new(&experiment.run)?, Reporter::new(true));
    signals::watch(engine.interrupter(), false);
    let results = LiveSweep::run(&experiment, &options, predictions, &engine, |event| reporter.show(event))?;
    results.warnings().iter().for_each(|warning| reporter.show(streamsweep::Event::Warning(warning)));
    let report = Report::of(&results);
    let text = report.text(LEADERS) + &report.about_leader().unwrap_or_default();
    if predictions == Some(Path::new("-")) {
        tell(text)
    } else {
        print(text)?
    }
    experiment.output.out.inspect(|out| tell(format!("the state and the results are in {}", out.display())));
    fail_if(results.has_failed(), "every stream stopped early, so no setting leads")
}
