//! The commands and their arguments.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, ValueEnum};
use clap_complete::Shell;
use streamsweep::{Backend, Effort, Error, ErrorKind, Experiment, Learner, Result};

use super::live::LiveArguments;
use super::moved::MovedFlags;
use super::options::{
    DataFlags, ExperimentFlags, MachineFlags, RUN_HEADING, ReadingFlags, RunFlags, StudyFlags,
};

const SWEEP_EXAMPLE: &str = "
Example:
  streamsweep sweep a9a.gz general gamma1=lin:0.5:1.5:3 kappa=log:0.001:0.1:3 --permutations 5
runs gamma1 = 0.5, 1, 1.5 against kappa = 0.001, 0.01, 0.1: 9 settings on 5 shuffles, so 45 streams.";

/// Runs many online learners in lockstep, on the CPU or a GPU, with the same bits on both.
#[derive(Parser)]
#[command(name = "streamsweep", version)]
pub enum Command {
    /// Sweep the parameters of one algorithm over a data file
    #[command(override_usage = "streamsweep sweep [OPTIONS] <FILE>... [ALGORITHM [NAME=VALUES]...]")]
    #[command(after_help = streamsweep::catalogue::help() + SWEEP_EXAMPLE)]
    Sweep(SweepArguments),
    /// Run an experiment file; options given here override it
    Run(RunArguments),
    /// Learn from files or a pipe in one pass, predict with the leading setting, and go on tomorrow
    #[command(
        override_usage = "streamsweep live [OPTIONS] <FILE>... [ALGORITHM [NAME=VALUES]...] --out <DIR>"
    )]
    #[command(mut_args = super::live::fitted)]
    Live(LiveArguments),
    /// Tune each learner on each data set, run its best setting on fresh shuffles, and make one table
    Study(StudyArguments),
    /// Print a model's prediction for each example of a file
    Predict(PredictArguments),
    /// Show how a data file is read
    Inspect(InspectArguments),
    /// Replay a stream, and print its score, loss, step and distance in each round as CSV
    Trace(TraceArguments),
    /// Draw report.html again, rank by another metric, or print the summary as Markdown or LaTeX
    Report(ReportArguments),
    /// Join the shards of a sweep into the results of one run
    Merge(MergeArguments),
    /// List the CPU and the GPU adapters, with their limits and self-test verdicts
    Devices,
    /// Run every learner on the CPU and on a GPU, and compare them bit for bit
    Parity(MachineFlags),
    /// Time fixed workloads on generated data
    Bench(BenchArguments),
    /// Print a shell's completion script
    Completions { shell: Shell },
    /// Print the man page
    Man,
}

#[derive(Args)]
struct SweepFlags {
    #[command(flatten)]
    flags: ExperimentFlags,
    /// Print the streams, memory, devices and expected time, and stop
    #[arg(long, help_heading = RUN_HEADING)]
    dry_run: bool,
}

#[derive(Args)]
pub struct SweepArguments {
    /// A LIBSVM, CSV, ARFF, Vowpal Wabbit, Parquet or Arrow file, plain or compressed, a folder or a quoted glob; - is
    /// standard input
    file: PathBuf,
    /// Any more files, one of the algorithms below, and its parameters. VALUES is a value, a comma list, lin:FROM:TO:COUNT or
    /// log:FROM:TO:COUNT. The last parameter varies fastest. With no algorithm, several are tried and their grids are refined
    #[arg(value_name = "ALGORITHM NAME=VALUES")]
    words: Vec<OsString>,
    #[command(flatten)]
    options: SweepFlags,
}

#[derive(Args)]
pub struct BenchArguments {
    /// auto, cpu or gpu
    #[arg(long, default_value = "auto")]
    pub backend: Backend,
    /// small, medium or large [default: to suit the device]
    #[arg(long)]
    pub size: Option<Effort>,
    /// Run only this one, such as 'linear grid'
    #[arg(long, value_name = "NAME")]
    pub workload: Option<String>,
    /// Print JSON in place of a table
    #[arg(long)]
    pub json: bool,
    /// Print the rows, orders and settings of 'linear grid' for the peers in benches/, and stop
    #[arg(long, hide = true)]
    pub print_grid: bool,
    #[command(flatten)]
    pub machine: MachineFlags,
}

#[derive(Args)]
pub struct RunArguments {
    /// A TOML file
    experiment: PathBuf,
    /// Use this file, folder or quoted glob in place of the experiment's data; it may be repeated
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    options: SweepFlags,
}

#[derive(Args)]
pub struct StudyArguments {
    /// A TOML file with several data sets
    pub study: PathBuf,
    #[command(flatten)]
    pub run: StudyFlags,
    /// Print the streams and the expected time on each data set, and stop
    #[arg(long, help_heading = RUN_HEADING)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct PredictArguments {
    /// A model.json
    pub model: PathBuf,
    /// Data files in any format, with or without labels; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Add the positive class's probability to each line, for a binary logistic model
    #[arg(long)]
    pub probabilities: bool,
    /// Add the scores to each line, after tabs
    #[arg(long)]
    pub scores: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct InspectArguments {
    /// Data files in any format, plain or compressed; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub data: DataFlags,
}

#[derive(Args)]
pub struct TraceArguments {
    /// The folder of a sweep or a study
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// A number from the `stream` column of streams.csv, or from `first_stream` in study.csv onwards
    pub stream: usize,
    #[command(flatten)]
    pub moved: MovedFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum TableFormat {
    Markdown,
    Latex,
}

#[derive(Args)]
pub struct ReportArguments {
    /// A results folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Print the summary table in this form, and draw nothing
    #[arg(long)]
    pub format: Option<TableFormat>,
    /// The settings in that table
    #[arg(long, value_name = "N", default_value = "20", requires = "format")]
    pub top: usize,
    /// Rank the stored streams by this metric, and write the folder again. It reads the data
    #[arg(long, value_name = "METRIC")]
    pub rank_by: Option<String>,
    #[command(flatten)]
    pub moved: MovedFlags,
    #[command(flatten)]
    pub run: RunFlags,
}

#[derive(Args)]
pub struct MergeArguments {
    /// The folders of all the shards
    #[arg(value_name = "DIR", required = true)]
    pub shards: Vec<PathBuf>,
    /// The results folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub moved: MovedFlags,
    #[command(flatten)]
    pub run: RunFlags,
}

impl Command {
    /// Reads the command line, or says what is wrong with it and exits.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            let is_sweep = std::env::args_os().nth(1).is_some_and(|command| command == "sweep");
            if is_sweep && error.kind() == clap::error::ErrorKind::UnknownArgument {
                let tip = "a learner's parameter has no dashes: write NAME=VALUES, like c=0.1,1";
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error.exit()
        })
    }
}

impl SweepFlags {
    /// Also says whether this is a dry run.
    fn over(self, mut experiment: Experiment, files: Vec<PathBuf>) -> Result<(Experiment, bool)> {
        if !files.is_empty() {
            experiment.data.set_paths(files);
            experiment.data.source = None;
        }
        Ok((self.flags.over(experiment)?, self.dry_run))
    }
}

impl SweepArguments {
    /// `written` is an experiment file that stands in for the algorithm.
    pub fn over(self, written: Option<Experiment>) -> Result<(Experiment, bool)> {
        let refusal = |message: String| Error::new(ErrorKind::Input, message);
        let is_algorithm = |word: &Path| {
            streamsweep::catalogue::algorithms().iter().any(|(name, _)| word == Path::new(name))
        };
        // A mistyped algorithm has none of these marks, and a parameter has an equals sign.
        let is_file = |word: &Path| {
            let text = word.to_string_lossy();
            !is_algorithm(word)
                && (word.exists()
                    || text == "-"
                    || (text.contains(['.', '/', '\\', '*']) && !text.contains('=')))
        };
        let (files, rest) =
            self.words.split_at(self.words.iter().take_while(|word| is_file(word.as_ref())).count());
        if let Some(file) = files.first().filter(|_| !self.file.exists() && is_algorithm(&self.file)) {
            return Err(refusal(format!(
                "the file comes first; write `sweep {} {}`",
                file.display(),
                self.file.display()
            )));
        }
        let mut rest = rest.iter().map(|word| word.to_string_lossy());
        let files = Vec::from_iter([self.file].into_iter().chain(files.iter().map(PathBuf::from)));
        let mut learner = match rest.next() {
            None => return self.options.over(written.unwrap_or_else(Experiment::automatic), files),
            Some(_) if written.is_some() => {
                return Err(refusal("--experiment names the learners; leave out the algorithm".into()));
            }
            Some(word) if word.contains('=') => {
                return Err(refusal(format!("`{word}` needs an algorithm before it; add one, such as pa1")));
            }
            Some(algorithm) => Learner::new(algorithm),
        };
        for parameter in rest {
            let malformed = || {
                refusal(format!("`{parameter}` is not NAME=VALUES; write it without spaces, like c=0.1,1"))
            };
            let (name, values) = parameter.split_once('=').ok_or_else(malformed)?;
            learner = learner.with(name, values);
        }
        self.options.over(Experiment::new([learner]), files)
    }
}

impl RunArguments {
    pub fn experiment(self) -> Result<(Experiment, bool)> {
        self.options.over(Experiment::read(self.experiment)?, self.data)
    }
}
