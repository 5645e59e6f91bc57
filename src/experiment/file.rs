//! The experiment file: TOML whose keys are the command-line options.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ndarray::Array2;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::learner::Assignment;
use super::{Experiment, FORMAT_VERSION, Learner, Memory, Models};
use crate::data::{Costs, position, read_text};
use crate::error::{Error, Kind, Result, input_error, refuse, unknown};
use crate::words::parse_number;

/// All but the first three are options.
const KEYS: &[&str] = &[
    "version",
    "data",
    "learner",
    "path",
    "source",
    "format",
    "header",
    "label",
    "ignore",
    "missing",
    "rows",
    "task",
    "scale",
    "intercept",
    "costs",
    "candidates",
    "permutations",
    "seed",
    "epochs",
    "curves",
    "max_streams",
    "backend",
    "device",
    "threads",
    "simd",
    "memory",
    "out",
    "force",
    "quiet",
    "test",
    "folds",
    "average",
    "rank_by",
    "save_models",
    "bounds",
    "comparator",
    "shard",
    "checkpoint_seconds",
    "max_line",
    "max_size",
    "max_expansion",
    "max_features",
    "max_classes",
];

impl Experiment {
    /// Reads an experiment file. Paths in it are relative to the file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = read_text(path, &Default::default(), None).map_err(|error| error.at(path.display()))?;
        Ok(Self::parse_at(&text, path)?)
    }

    /// The same for a file's text. Paths in it are relative to the working directory.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Ok(Self::parse_at(text, Path::new("the experiment"))?)
    }

    /// The names of the options, which are the keys of a file.
    pub fn options() -> &'static [&'static str] {
        &KEYS[3..]
    }

    /// Sets one option to a value that is written as in a file, such as `5` or `"standard"`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        Ok(self.assign(name, value)?)
    }

    pub(crate) fn assign(&mut self, name: &str, value: &str) -> Result<()> {
        if !Self::options().contains(&name) {
            return Err(unknown("option", name, Self::options()).about(Kind::UnknownName, name));
        }
        let parsed = DeValue::parse(value).map_err(|error| input_error!("{}; correct it", error.message()));
        let mut reader =
            Reader { path: Path::new(""), text: value, experiment: self.clone(), seen: HashSet::new() };
        parsed
            .and_then(|value| reader.set(name, value.get_ref()))
            .map_err(|error| error.at(format!("`{name}`")))?;
        *self = reader.experiment;
        Ok(())
    }

    fn parse_at(text: &str, path: &Path) -> Result<Self> {
        let mut reader = Reader { path, text, experiment: Self::default(), seen: HashSet::new() };
        let table = DeTable::parse(text).map_err(|error| {
            let place = reader.place(error.span().map_or(0, |span| span.start));
            input_error!("{place}: this is not valid TOML: {}; correct it", error.message())
        })?;
        // A later format may have keys that this one lacks, so its version is the error to show.
        let (version, rest): (Vec<_>, Vec<_>) =
            in_order(table.get_ref()).partition(|(key, _)| key.get_ref() == "version");
        version.into_iter().chain(rest).try_for_each(|(key, value)| reader.read_key(key, value.get_ref()))?;
        Ok(reader.experiment)
    }
}

type Key<'a> = Spanned<DeString<'a>>;

fn in_order<'t, 'a>(table: &'t DeTable<'a>) -> impl Iterator<Item = (&'t Key<'a>, &'t Spanned<DeValue<'a>>)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter()
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    experiment: Experiment,
    seen: HashSet<String>,
}

impl Reader<'_> {
    fn place(&self, offset: usize) -> String {
        let (line, column) = position(self.text, offset);
        format!("{}, line {line}, column {column}", self.path.display())
    }

    /// An option may stand at the top or under `[data]`, but only once.
    fn read_key(&mut self, key: &Key, value: &DeValue) -> Result<()> {
        let (name, place) = (key.get_ref().replace('-', "_"), self.place(key.span().start));
        if !self.seen.insert(name.clone()) {
            refuse!("{place}: `{name}` is set twice; keep one");
        }
        match (name.as_str(), value) {
            ("data", DeValue::Table(table)) => {
                in_order(table).try_for_each(|(key, value)| self.read_key(key, value.get_ref()))
            }
            ("data", _) => refuse!("{place}: `data` must be a table; write [data], then path = \"FILE\""),
            ("learner", DeValue::Array(tables)) => {
                tables.iter().try_for_each(|table| self.read_learner(table))
            }
            ("learner", _) => refuse!("{place}: write [[learner]], with double brackets, above each learner"),
            _ if !KEYS.contains(&name.as_str()) => Err(unknown("key", &name, KEYS).at(place)),
            _ => self.set(&name, value).map_err(|error| error.at(format!("{place}: `{name}`"))),
        }
    }

    fn set(&mut self, name: &str, value: &DeValue) -> Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let relative = |path: PathBuf| if path == Path::new("-") { path } else { folder.join(path) };
        let Experiment { data, run, .. } = &mut self.experiment;
        match name {
            "version" if whole::<u32>(value)? == FORMAT_VERSION => {}
            "version" => {
                refuse!("this streamsweep reads version {FORMAT_VERSION}; correct it, or install a newer one")
            }
            "path" => data.path = Some(relative(scalar(value)?.into())),
            "source" => data.source = Some(scalar(value)?),
            "format" => data.format = Some(word(value)?),
            "header" => data.header = Some(flag(value)?),
            "label" => data.label = Some(scalar(value)?),
            "ignore" => data.ignore = list(value)?,
            "missing" => data.missing = Some(word(value)?),
            "rows" => data.rows = Some(whole(value)?),
            "task" => data.task = Some(word(value)?),
            "scale" => data.scale = word(value)?,
            "intercept" => data.intercept = flag(value)?,
            "candidates" => data.candidates = flag(value)?,
            "test" => data.test = Some(relative(scalar(value)?.into())),
            "max_line" => data.limits.line = word::<Memory>(value)?.0,
            "max_size" => data.limits.size = word::<Memory>(value)?.0,
            "max_expansion" => data.limits.expansion = whole(value)?,
            "max_features" => data.limits.features = whole(value)?,
            "max_classes" => data.limits.classes = whole(value)?,
            "costs" if value.as_array().is_some() => data.costs = Some(Costs::Matrix(matrix(value)?)),
            "costs" => {
                data.costs = Some(match Costs::from(scalar(value)?.as_str()) {
                    Costs::File(path) => Costs::File(relative(path)),
                    other => other,
                });
            }
            "backend" => run.backend = word(value)?,
            "device" => run.device = Some(scalar(value)?),
            "threads" => run.threads = Some(whole(value)?),
            "simd" => run.simd = Some(word(value)?),
            "memory" => run.memory = Some(word(value)?),
            "out" => run.out = Some(relative(scalar(value)?.into())),
            "force" => run.force = flag(value)?,
            "quiet" => run.quiet = flag(value)?,
            "shard" => run.shard = Some(word(value)?),
            "checkpoint_seconds" => run.checkpoint_seconds = Some(number(value)?),
            "folds" => self.experiment.folds = whole(value)?,
            "average" => self.experiment.average = flag(value)?,
            "rank_by" => self.experiment.rank_by = Some(scalar(value)?),
            "save_models" => {
                let all_or_none = value.as_bool().map(|all| if all { Models::All } else { Models::Best(0) });
                self.experiment.save_models = all_or_none.map_or_else(|| word(value), Ok)?;
            }
            "bounds" => self.experiment.bounds = flag(value)?,
            "comparator" => self.experiment.comparator = Some(relative(scalar(value)?.into())),
            "permutations" => self.experiment.permutations = whole(value)?,
            "seed" => self.experiment.seed = whole(value)?,
            "epochs" => self.experiment.epochs = whole(value)?,
            "curves" => self.experiment.curves = word(value)?,
            "max_streams" => self.experiment.max_streams = whole(value)?,
            _ => return Err(unknown("key", name, KEYS)),
        }
        Ok(())
    }

    fn read_learner(&mut self, table: &Spanned<DeValue>) -> Result<()> {
        let (mut algorithm, mut assignments) = (None, Vec::new());
        for (key, value) in table.get_ref().as_table().into_iter().flat_map(in_order) {
            let (name, place) = (key.get_ref().to_string(), self.place(key.span().start));
            let values = list(value.get_ref()).map_err(|error| error.at(&place))?.join(",");
            if name == "algorithm" {
                algorithm = Some((values, place));
            } else {
                assignments.push(Assignment { name, values: values.into(), place: Some(place) });
            }
        }
        let Some((algorithm, place)) = algorithm else {
            refuse!(
                "{}: this learner has no `algorithm`; add one, such as algorithm = \"pa1\"",
                self.place(table.span().start)
            );
        };
        let mut learner = Learner::new(algorithm);
        (learner.place, learner.assignments) = (Some(place), assignments);
        self.experiment.learners.push(learner);
        Ok(())
    }
}

/// A string or a number, as text.
fn scalar(value: &DeValue) -> Result<String> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Float(number) => Ok(number.as_str().into()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|_| input_error!("this number is too large; use a smaller one")),
        DeValue::Array(_) => {
            refuse!(ListForOne, ""; "expected a number or a quoted string, found this array; correct it")
        }
        other => refuse!("expected a number or a quoted string, found this {}; correct it", other.type_str()),
    }
}

fn list(value: &DeValue) -> Result<Vec<String>> {
    match value {
        DeValue::Array(items) => items.iter().map(|item| scalar(item.get_ref())).collect(),
        single => Ok(vec![scalar(single)?]),
    }
}

fn number(value: &DeValue) -> Result<f64> {
    parse_number(&scalar(value)?).ok_or_else(|| input_error!("expected a number; correct it"))
}

fn matrix(value: &DeValue) -> Result<Array2<f64>> {
    let rows: Vec<_> = value.as_array().into_iter().flatten().map(|row| row.get_ref().as_array()).collect();
    if rows.iter().any(|row| row.is_none_or(|row| row.len() != rows.len())) {
        refuse!("expected a square matrix, such as [[0, 1], [2, 0]]; correct it");
    }
    let cells = rows
        .iter()
        .flatten()
        .copied()
        .flatten()
        .map(|cell| number(cell.get_ref()))
        .collect::<Result<Vec<_>>>()?;
    Ok(Array2::from_shape_fn((rows.len(), rows.len()), |(row, column)| cells[row * rows.len() + column]))
}

fn word<T: FromStr<Err = Error>>(value: &DeValue) -> Result<T> {
    Ok(scalar(value)?.parse()?)
}

fn whole<T: FromStr>(value: &DeValue) -> Result<T> {
    let (text, bits) = (scalar(value)?, 8 * size_of::<T>());
    text.parse().map_err(|_| {
        input_error!("expected a whole number from 0 to 2^{bits} - 1, found `{text}`; correct it")
    })
}

fn flag(value: &DeValue) -> Result<bool> {
    value.as_bool().ok_or_else(|| input_error!("expected true or false, without quotes; correct it"))
}
