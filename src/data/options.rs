//! How data is read and prepared.

use std::path::PathBuf;

use ndarray::Array2;

use crate::error::{Error, unknown};
use crate::words::word_enum;

word_enum! {
    /// What the learners predict.
    pub enum Task as "task" {
        /// One of two labels.
        Binary = "binary",
        /// A number, under the ε-insensitive loss.
        Regression = "regression",
        /// One of several labels.
        Multiclass = "multiclass",
        /// A set of relevant labels, which should all outscore the rest.
        Multilabel = "multilabel",
        /// One of several labels, where mistakes differ in cost.
        CostSensitive = "cost-sensitive",
    }
}

impl Task {
    pub(crate) const ALL: &[Self] =
        &[Self::Binary, Self::Regression, Self::Multiclass, Self::Multilabel, Self::CostSensitive];
}

word_enum! {
    /// How features are scaled before learning.
    #[derive(Default)]
    pub enum Scale as "scaling" {
        /// Leave them as they are.
        #[default]
        None = "none",
        /// Give each numeric feature mean 0 and variance 1, and a regression's target mean 0. This fills in sparse rows.
        Standard = "standard",
        /// Give every feature mean 0 and variance 1, one-hot features and counts of words too. The target stays as it is.
        StandardAll = "standard-all",
        /// Divide each feature by its largest magnitude.
        MaxAbs = "maxabs",
        /// Divide each row by its Euclidean norm.
        Unit = "unit",
        /// Standardise each numeric column by the rows so far or, in a sparse format, divide by the largest magnitude so far.
        Running = "running",
    }
}

impl Scale {
    pub(crate) fn centres(self) -> bool {
        matches!(self, Self::Standard | Self::StandardAll | Self::Running)
    }
}

word_enum! {
    /// How the rows are divided among folds.
    pub enum Split as "split" {
        /// Deal the rows in turn, but keep identical rows together.
        Distinct = "distinct",
        /// Deal the rows in turn.
        Dealt = "dealt",
        /// Cut each class into consecutive blocks, as scikit-learn's `StratifiedKFold` and `KFold` do.
        Blocks = "blocks",
    }
}

word_enum! {
    /// The layout of a data file.
    pub enum Format as "format" {
        /// `label index:value ...`
        Libsvm = "libsvm",
        /// Cells separated by commas, semicolons, tabs, pipes or spaces.
        Csv = "csv",
        /// Weka's text format, dense or sparse.
        Arff = "arff",
        /// Vowpal Wabbit's: `label weight 'tag |namespace feature:value ...`
        Vw = "vw",
        /// Apache Parquet.
        Parquet = "parquet",
        /// Arrow IPC, as a file or a stream. Feather is the same.
        Arrow = "arrow",
    }
}

impl Format {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Libsvm => "LIBSVM",
            Self::Csv => "CSV",
            Self::Arff => "ARFF",
            Self::Vw => "Vowpal Wabbit",
            Self::Parquet => "Parquet",
            Self::Arrow => "Arrow",
        }
    }
}

word_enum! {
    /// How a missing cell in a table is handled.
    pub enum Missing as "treatment of missing cells" {
        /// Use 0.
        Zero = "zero",
        /// Use the mean of the column.
        Mean = "mean",
        /// Leave out the row.
        Drop = "drop",
    }
}

/// Where the costs of mistakes come from.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Costs {
    /// |y − ŷ|, for numeric labels.
    Absolute,
    /// (y − ŷ)², for numeric labels.
    Squared,
    /// A CSV matrix. Rows are true labels, in sorted order unless a first row and column name them.
    File(PathBuf),
    /// A matrix whose rows are true labels and whose columns are predictions, both in sorted order.
    Matrix(Array2<f64>),
}

impl From<&str> for Costs {
    /// `absolute`, `squared`, or the path of a file.
    fn from(text: &str) -> Self {
        match text {
            "absolute" => Self::Absolute,
            "squared" => Self::Squared,
            path => Self::File(path.into()),
        }
    }
}

/// How much the examples of each class count.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum ClassWeight {
    /// Weight n / (classes × the class's count), counted over the training examples.
    Balanced,
    /// Labels and their weights. Any other label has weight 1.
    Table(Vec<(String, f64)>),
}

/// How data is read and prepared. Each field is the command-line option of the same name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DataOptions {
    /// The data file, a folder of files or a glob; `-` is standard input.
    pub path: Option<PathBuf>,
    /// Further files of the same data set.
    pub more_paths: Vec<PathBuf>,
    /// Where to get the file, for the message given when it is missing.
    pub source: Option<String>,
    /// A held-out file, on which each stream's final function is scored.
    pub test: Option<PathBuf>,
    /// Further held-out files.
    pub more_tests: Vec<PathBuf>,
    /// Held-out metrics disregard sample weights.
    pub unweighted_scores: bool,
    /// A held-out row's features that training lacks do not count in its distances and its norm.
    pub ignore_unseen: bool,
    /// Whether a LIBSVM file's indices start at 0 or 1, which matters when it meets an array.
    pub first_index: Option<u8>,
    /// The file's format; by default detected from its content.
    pub format: Option<Format>,
    /// The encoding of a text file; by default detected from its start.
    pub encoding: Option<TextEncoding>,
    /// Whether a CSV file starts with column names; by default detected from its content.
    pub header: Option<bool>,
    /// The label column of a table, by name or by number from 1; by default the last. A comma list of 0/1 columns gives sets
    /// of labels.
    pub label: Option<String>,
    /// The label of the positive class.
    pub positive: Option<String>,
    /// The column that the rows are sorted by.
    pub time: Option<String>,
    /// The column whose equal values stay in one fold, or `qid` for a LIBSVM file.
    pub group: Option<String>,
    /// Take columns and labels as they stand, without the rules that guess what they mean.
    pub literal: bool,
    /// Columns that are numbers, whatever they look like.
    pub numeric: Vec<String>,
    /// Columns to leave out, by name or by number from 1.
    pub ignore: Vec<String>,
    /// Columns that get a feature for each value, even if it is a number.
    pub categorical: Vec<String>,
    /// Columns that get a feature for each lower-cased word.
    pub text: Vec<String>,
    /// Cell values that mean missing, replacing the default list. An empty cell is always missing.
    pub na: Option<Vec<String>>,
    /// The column of sample weights, or `label` for a LIBSVM file whose rows start with `label:weight`.
    pub weight: Option<String>,
    /// The classes' weights.
    pub class_weight: Option<ClassWeight>,
    /// How missing cells are handled; by default they are an error.
    pub missing: Option<Missing>,
    /// Use only this many examples, from the start of the data.
    pub rows: Option<usize>,
    /// Use only this many examples, drawn at random with the experiment's seed.
    pub sample: Option<usize>,
    /// The task; by default the labels decide.
    pub task: Option<Task>,
    /// Feature scaling.
    pub scale: Scale,
    /// Append a constant feature 1, after scaling.
    pub intercept: bool,
    /// Hashes text, named features and large indices into 2ᴺ features.
    pub bits: Option<u8>,
    /// Pairs of columns, each written `a:b`, whose products are hashed features too.
    pub cross: Vec<String>,
    /// The costs of a cost-sensitive task.
    pub costs: Option<Costs>,
    /// Consecutive rows of one group are the candidate labels of one example.
    pub candidates: bool,
    /// Data that exceeds these limits is refused.
    pub limits: Limits,
    /// The rows are only to be predicted, so labels may be missing, and a row that cannot be scored is skipped.
    pub(crate) is_predicting: bool,
    /// True for a live sweep, in which a row may lack its label.
    pub(crate) is_live: bool,
}

impl DataOptions {
    /// The names that options give for columns, other than the label's.
    pub fn named_columns(&self) -> impl Iterator<Item = &String> {
        let lists = [&self.ignore, &self.categorical, &self.text, &self.numeric].into_iter().flatten();
        lists.chain(&self.weight).chain(&self.time).chain(&self.group)
    }

    /// Makes these files the data.
    pub fn set_paths(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut paths = paths.into_iter();
        (self.path, self.more_paths) = (paths.next(), paths.collect());
    }

    /// Makes these files the held-out data.
    pub fn set_tests(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let mut paths = paths.into_iter();
        (self.test, self.more_tests) = (paths.next(), paths.collect());
    }

    pub(crate) fn tests(&self) -> Vec<PathBuf> {
        self.test.iter().chain(&self.more_tests).cloned().collect()
    }
}

/// Limits far above real use, which keep a wrong or hostile file from taking the machine's memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes in a line: `--max-line`.
    pub line: u64,
    /// The bytes in a file, once decompressed: `--max-size`.
    pub size: u64,
    /// How many times its own size a compressed file may expand to, once past 256 MiB: `--max-expansion`.
    pub expansion: u64,
    /// The number of distinct features: `--max-features`.
    pub features: usize,
    /// The number of classes: `--max-classes`.
    pub classes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { line: 1 << 26, size: 1 << 34, expansion: 200, features: 100_000_000, classes: 20_000 }
    }
}

/// The encoding of a text file. It parses from a name such as `utf-8`, `windows-1252` or `shift_jis`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextEncoding(pub(super) &'static encoding_rs::Encoding);

impl std::str::FromStr for TextEncoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).map(Self);
        found.ok_or_else(|| {
            unknown(
                "encoding",
                name,
                &["utf-8", "utf-16le", "windows-1252", "windows-1251", "shift_jis", "gbk"],
            )
        })
    }
}

impl std::fmt::Display for TextEncoding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0.name())
    }
}
