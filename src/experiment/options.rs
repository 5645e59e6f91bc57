//! Every option, declared once: its flag and help, its key in a file, its keyword in Python, and the field that it sets.

use std::path::Path;

use toml::Value;

use super::given::{Given, Input, Written};
use super::{Backend, Curves, Experiment, Memory, Rates, Search, Shard, Simd};
use crate::data::{Format, Missing, Scale, Split, Task, TextEncoding};
use crate::error::{ErrorKind, Result, unknown};

/// Which commands take an option.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// The data's location, which commands take as a positional argument.
    Location,
    /// What is run and what is measured.
    Experiment,
    /// How data is prepared.
    Data,
    /// How a file is read.
    Reading,
    /// Which part of the work is done, and where results are stored.
    Output,
    /// How the experiment runs.
    Run,
    /// The hardware that the experiment runs on.
    Machine,
}

/// What follows an option's flag. The text names the value in the help.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Nothing. The flag may have a short form.
    Switch(Option<char>),
    /// True or false.
    Truth,
    /// One value.
    One(&'static str),
    /// The path of a file or a folder.
    File(&'static str),
    /// A file, a folder or a glob. The flag may be repeated.
    Files(&'static str),
    /// An optional value. The second text is the value that the bare flag stands for.
    Optional(&'static str, &'static str),
    /// A comma list, which is appended to the earlier values.
    List(&'static str),
    /// A word or a comma list that replaces the earlier values, and may start with a minus sign.
    Words(&'static str),
}

/// One option.
#[derive(Debug)]
pub struct OptionEntry {
    /// The key in a file. The flag is the same name with dashes for underscores.
    pub name: &'static str,
    /// One line of help.
    pub help: &'static str,
    /// Which commands take the option.
    pub group: Group,
    /// What follows the flag.
    pub form: Form,
    read: fn(&mut Experiment, Input) -> Result<()>,
    write: fn(&Experiment) -> Option<Value>,
}

/// Each line is `name: form => field = reader;`, or `name: form => ACCESS;` for an option with several fields. Options that change no result are never written out.
macro_rules! options {
    ($($group:ident, $kept:ident {
        $(#[doc = $help:literal] $name:ident: $form:expr => $($field:ident).+ $(= $reader:ident $(::<$type:ty>)?)?;)+
    })+) => {
        pub(super) const NAMES: &[&str] = &[$($(stringify!($name),)+)+];

        /// In the order of the help.
        pub static OPTIONS: &[OptionEntry] = &[$($(OptionEntry {
            name: stringify!($name),
            help: $help.trim_ascii(),
            group: Group::$group,
            form: { use Form::*; $form },
            read: options!(@read $($field).+ $(= $reader $(::<$type>)?)?),
            write: options!(@$kept $($field).+ $(= $reader)?),
        },)+)+];
    };
    (@read $access:ident) => { $access.0 };
    (@read $($field:ident).+ = $reader:ident $(::<$type:ty>)?) => {
        |experiment, input| {
            experiment.$($field).+ = input.$reader$(::<$type>)?()?.into();
            Ok(())
        }
    };
    (@written $access:ident) => { $access.1 };
    (@written $($field:ident).+ = $reader:ident) => { |experiment| experiment.$($field).+.written() };
    (@unwritten $($rest:tt)+) => { |_| None };
}

/// How an option is read, and how it is written.
type Access = (fn(&mut Experiment, Input) -> Result<()>, fn(&Experiment) -> Option<Value>);

const PATHS: Access =
    (|experiment, input| input.paths().map(|paths| experiment.data.set_paths(paths)), |_| None);
const TESTS: Access = (
    |experiment, input| input.paths().map(|paths| experiment.data.set_tests(paths)),
    |experiment| experiment.data.tests().written(),
);
/// An explicit 0 differs from the default, which shuffles rows that are sorted by label.
const PERMUTATIONS: Access = (
    |experiment, input| {
        input.whole().map(|count| (experiment.permutations, experiment.keep_order) = (count, count == 0))
    },
    |experiment| {
        experiment.permutations.written().filter(|_| experiment.permutations > 0 || experiment.keep_order)
    },
);

options! {
    Location, unwritten {
        /// The data files
        path: Files("FILE") => PATHS;
        /// Where to get it
        source: One("TEXT") => data.source = text;
    }
    Experiment, written {
        /// Run every setting on the same N shuffles [default: file order, or 1 if the rows are sorted by label]
        permutations: One("N") => PERMUTATIONS;
        /// Start after the first N shuffles [default: 0]
        skip_permutations: One("N") => skip_permutations = whole::<u32>;
        /// grid; halving, which drops most settings early; or refine, which extends the grid around its best [default: grid]
        search: One("SEARCH") => search = word::<Search>;
        /// Selects the shuffles and the folds [default: 0]
        seed: One("S") => seed = whole::<u64>;
        /// Passes over the data, each shuffled anew unless in file order [default: 1]
        epochs: One("N") => epochs = whole::<u32>;
        /// first or all: the epochs that online rates are taken from [default: first]
        rates: One("EPOCHS") => rates = word::<Rates>;
        /// Score each stream's final function on this held-out file, folder or quoted glob
        test: Files("FILE") => TESTS;
        /// Hold out this share of the rows, from the end
        holdout: One("FRACTION") => holdout = number;
        /// Cross-validate on K folds
        folds: One("K") => folds = whole::<u32>;
        /// distinct, dealt or blocks: how the rows are divided among the folds [default: distinct; blocks with --time]
        split: One("SPLIT") => split = word::<Split>;
        /// Held-out metrics disregard sample weights
        unweighted_scores: Switch(None) => data.unweighted_scores = truth;
        /// Features that training lacks do not count in a held-out row's distances and norm
        ignore_unseen: Switch(None) => data.ignore_unseen = truth;
        /// Change this share of the training labels, chosen by --seed; held-out labels stay
        label_noise: One("P") => label_noise = number;
        /// Score and save the mean of each stream's functions, in place of the last
        average: Switch(None) => average = truth;
        /// Any metric column, such as test_error [default: error_rate, log_loss, mae or cost; held out with --folds]
        rank_by: One("METRIC") => rank_by = text;
        /// Held-out metrics that need sorting: auc, average_precision
        metrics: List("NAMES") => metrics = texts;
        /// Also save the models of the N best settings, or of all
        save_models: Optional("N|all", "all") => save_models = models;
        /// Check the theorems against every stream, and write bounds.csv
        bounds: Switch(None) => bounds = truth;
        /// The theorems' comparator: a model, or one weight a line [default: the best function found, rescaled]
        comparator: File("FILE") => comparator = path;
        /// Learning curves for the best settings, or for all [default: best]
        curves: One("best|all") => curves = word::<Curves>;
        /// Refuse an experiment with more streams [default: 50000000]
        max_streams: One("N") => max_streams = whole::<u64>;
    }
    Data, written {
        /// binary, regression, multiclass, multilabel or cost-sensitive [default: the labels decide]
        task: One("TASK") => data.task = word::<Task>;
        /// Act as if the file ended after N examples
        rows: One("N") => data.rows = whole::<usize>;
        /// Use N examples, drawn by --seed from the whole file
        sample: One("N") => data.sample = whole::<usize>;
        /// none, standard, standard-all, maxabs, unit or running [default: none]
        scale: One("SCALE") => data.scale = word::<Scale>;
        /// Append a constant feature 1
        intercept: Switch(None) => data.intercept = truth;
        /// Hash text, named features and large indices into 2^N features [default: 18 with --cross or live]
        bits: One("N") => data.bits = whole::<u8>;
        /// Pairs of columns, such as site:device, whose products are features too
        cross: List("A:B") => data.cross = texts;
        /// Costs of mistakes: absolute, squared, or a CSV matrix whose rows are true labels
        costs: One("COSTS") => data.costs = costs;
        /// balanced, or the weights of labels, such as spam=5,ham=1
        class_weight: Words("WEIGHTS") => data.class_weight = class_weight;
        /// Consecutive rows with one qid are the candidate labels of one example
        candidates: Switch(None) => data.candidates = truth;
        /// The label column of a table, by name or number, or several 0/1 columns [default: the last]
        label: One("NAME") => data.label = joined;
        /// The positive one of two classes [default: yes, true or positive, or the rarer word; the greater number]
        positive: Words("LABEL") => data.positive = text;
        /// Sort the rows by this column, which is then no feature
        time: One("COLUMN") => data.time = text;
        /// Keep the rows that agree in this column in one fold; it is then no feature
        group: One("COLUMN") => data.group = text;
        /// Columns to leave out, by name or number
        ignore: List("NAMES") => data.ignore = texts;
        /// Columns that get a feature for each value, even if it is a number
        categorical: List("COLUMNS") => data.categorical = texts;
        /// Columns that are numbers, whatever they look like
        numeric: List("COLUMNS") => data.numeric = texts;
        /// Take columns and labels as they stand: leave no column out, and merge no spellings
        literal: Switch(None) => data.literal = truth;
        /// Columns that get a feature for each lower-cased word
        text: List("COLUMNS") => data.text = texts;
        /// Refuse data with more features [default: 100000000]
        max_features: One("N") => data.limits.features = whole::<usize>;
        /// Refuse data with more classes [default: 20000]
        max_classes: One("N") => data.limits.classes = whole::<usize>;
    }
    Reading, written {
        /// libsvm, csv, arff, vw, parquet or arrow [default: known by content]
        format: One("FORMAT") => data.format = word::<Format>;
        /// The text encoding, such as windows-1252 [default: known by content]
        encoding: One("NAME") => data.encoding = word::<TextEncoding>;
        /// Whether a CSV file starts with column names [default: known by content]
        header: Truth => data.header = truth;
        /// 0 or 1: the index in a LIBSVM file of an array's first column [default: 0 if that occurs]
        first_index: One("N") => data.first_index = whole::<u8>;
        /// The column of sample weights, or `label` for LIBSVM's label:weight
        weight: One("COLUMN") => data.weight = text;
        /// Missing cells: zero, mean or drop [default: an error]
        missing: One("MISSING") => data.missing = word::<Missing>;
        /// The cells that mean missing, beside the empty one [default: ?, NA, N/A, #N/A, NaN, null]
        na: Words("WORDS") => data.na = texts;
        /// Refuse a longer line [default: 64M]
        max_line: One("SIZE") => data.limits.line = bytes;
        /// Refuse a larger file, once decompressed [default: 16G]
        max_size: One("SIZE") => data.limits.size = bytes;
        /// Refuse a file that expands more, once past 256M [default: 200]
        max_expansion: One("TIMES") => data.limits.expansion = whole::<u64>;
    }
    Output, unwritten {
        /// The results folder; the same experiment resumes there [default: one under results/]
        out: File("DIR") => output.out = path;
        /// Take finished streams from this results folder, and run only those that it lacks
        reuse: File("DIR") => output.reuse = path;
        /// Run part I of N, counted from 1, for a later merge
        shard: One("I/N") => output.shard = word::<Shard>;
    }
    Run, unwritten {
        /// auto, cpu, gpu or both [default: auto]
        backend: One("BACKEND") => run.backend = word::<Backend>;
        /// A cap on learner state, such as 8M or 2G, met by running in waves [default: half of the machine's or the job's]
        memory: One("SIZE") => run.memory = word::<Memory>;
        /// The time between checkpoints [default: 1 to 20, growing with the run]
        checkpoint_seconds: One("SECONDS") => output.checkpoint_seconds = number;
        /// Replace another experiment's results in the folder
        force: Switch(None) => output.force = truth;
        /// Write no report.html
        no_report: Switch(None) => output.no_report = truth;
        /// Show no progress bar
        quiet: Switch(Some('q')) => output.quiet = truth;
    }
    Machine, unwritten {
        /// The GPUs: all, or a comma list of numbers in `streamsweep devices` or parts of names
        device: One("DEVICES") => run.device = joined;
        /// CPU threads [default: one for each core]
        threads: One("N") => run.threads = whole::<usize>;
        /// scalar, sse2, avx2, avx512 or neon [default: the widest that the CPU has]
        simd: One("SET") => run.simd = word::<Simd>;
    }
}

impl OptionEntry {
    /// `kind` is the word for the name in an error message, such as "option" or "key".
    pub(super) fn find(kind: &str, name: &str, others: &[&str]) -> Result<&'static Self> {
        let found = OPTIONS.iter().find(|option| option.name == name);
        found
            .ok_or_else(|| unknown(kind, name, &[others, NAMES].concat()).about(ErrorKind::UnknownName, name))
    }

    /// The flag, without the two leading dashes.
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    /// Sets the option as a key in a file does. Relative paths are resolved against `folder`.
    pub(super) fn set(&self, experiment: &mut Experiment, given: &Given, folder: &Path) -> Result<()> {
        experiment.gives_scale |= self.name == "scale";
        (self.read)(experiment, Input { given, folder }).map_err(|error| {
            let kind = error.kind;
            error.about(kind, self.name)
        })
    }

    /// Sets the option as its flag does: a list is appended to the earlier values.
    pub fn apply(&self, experiment: &mut Experiment, mut given: Given) -> Result<()> {
        if let (Form::List(_), Given::List(items), Some(Value::Array(earlier))) =
            (self.form, &mut given, (self.write)(experiment))
        {
            items.splice(..0, earlier.iter().filter_map(Value::as_str).map(|text| Given::Text(text.into())));
        }
        self.set(experiment, &given, Path::new(""))
    }

    /// The option's value, if it affects the results and is not the default.
    pub(super) fn departure(&self, experiment: &Experiment) -> Option<Value> {
        (self.write)(experiment).filter(|value| Some(value) != (self.write)(&Experiment::default()).as_ref())
    }
}
