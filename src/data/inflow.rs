//! Data that a live sweep takes in pieces: its first rows settle the coding, and every row is then encoded by that alone.

use std::fs::File;
use std::hash::Hasher;
use std::io::Read;
use std::path::PathBuf;

use twox_hash::XxHash3_64;

use super::files::{Part, about_order, expand};
use super::input::Input;
use super::pipe::{IsStopped, Pipe};
use super::prepare::add_rows;
use super::read::read;
use super::targets::{self, Targets};
use super::{
    Coding, DataOptions, Dataset, Examples, Label, Labels, Remarks, Running, Source, Task, Transform,
};
use crate::error::{Result, excerpt, input_error, refuse};

/// Takes a file's rows, some at a time.
pub(crate) type Sink<'a> = dyn Fn(Dataset) -> Result<()> + Sync + 'a;

/// A file or a pipe of a live sweep.
pub(crate) struct Inflow {
    part: Part,
    pipe: Option<Pipe>,
}

impl Inflow {
    pub fn all(paths: &[PathBuf], is_stopped: &IsStopped) -> Result<Vec<Self>> {
        let open = |part: Part| {
            let pipe = match &part.path {
                path if path.as_os_str() == "-" => Some(Pipe::new(std::io::stdin(), is_stopped.clone())),
                path if path.is_file() => None,
                path => Some(Pipe::new(
                    File::open(path).map_err(|cause| unreadable(&part, cause))?,
                    is_stopped.clone(),
                )),
            };
            Ok(Self { part, pipe })
        };
        expand(paths)?.into_iter().map(open).collect()
    }

    pub fn about_order(all: &[Self]) -> Option<String> {
        about_order(all.iter().map(|own| own.part.path.as_path()))
    }

    pub fn is_pipe(&self) -> bool {
        self.pipe.is_some()
    }

    /// The file's full path, and a hash of all its bytes.
    pub fn identify(&self) -> Result<(String, u64)> {
        let identify = || {
            let (mut file, mut hasher, mut bytes) =
                (File::open(&self.part.path)?, XxHash3_64::new(), Vec::new());
            while (&mut file).take(1 << 20).read_to_end(&mut bytes)? > 0 {
                hasher.write(&std::mem::take(&mut bytes));
            }
            Ok((self.part.path.canonicalize()?.display().to_string(), hasher.finish()))
        };
        identify().map_err(|cause| unreadable(&self.part, cause))
    }

    fn input(&mut self, rows: Option<usize>) -> Result<(Input<'_>, Vec<(String, String)>)> {
        let Part { path, partitions } = &self.part;
        let input =
            self.pipe.as_mut().map_or_else(|| Input::open(path), |pipe| Ok(Input::of_pipe(path, pipe, rows)));
        Ok((input?, partitions.clone()))
    }

    /// The first `rows` rows of all the inflows together.
    pub fn first_rows(all: &mut [Self], options: &DataOptions, rows: usize) -> Result<Dataset> {
        let inputs = all.iter_mut().map(|own| own.input(Some(rows))).collect::<Result<_>>()?;
        let mut first = read(inputs, &DataOptions { rows: Some(rows), ..options.clone() }, None, None)?;
        first.origin.title = (all.len() > 1).then(|| format!("{} and the others", first.name()));
        Ok(first)
    }

    /// Hands `sink` every row, read as the `source` of a settled coding was. The rows before a bad one are handed over too.
    pub fn read(&mut self, options: &DataOptions, source: &Source, sink: &Sink) -> Result<()> {
        // With a count of rows, the readers do not ask whether the whole file would fit in memory.
        let mut options = DataOptions { rows: Some(usize::MAX), ..options.clone() };
        let schema = if let Source::Csv(schema) = source { Some(schema) } else { None };
        options.header = schema.map(|schema| schema.label.name.is_some());
        options.first_index = schema.is_none().then(|| source.first_index() as u8);
        read(vec![self.input(None)?], &options, schema, Some(sink)).map(drop)
    }
}

fn unreadable(part: &Part, cause: std::io::Error) -> crate::error::Error {
    input_error!("{}: cannot be read: {cause}; check the path", part.path.display())
}

impl Dataset {
    /// Hands `sink` the whole rows that a reader has gathered, and starts afresh.
    pub(super) fn pass_on(&mut self, source: Source, sink: &Sink) -> Result<()> {
        let rows = self.matrix.len().min(self.origin.numbers.len()).min(self.labels.len());
        let mut piece = Self { source, is_sparse: true, ..std::mem::take(self) };
        let numbers = std::mem::take(&mut piece.origin.numbers);
        self.origin = piece.origin.clone();
        piece.origin.numbers = numbers;
        let is_whole = piece.matrix.len() == rows && piece.labels.len() == rows;
        sink(if is_whole { piece } else { piece.part(0..rows) })
    }

    /// A copy of those of the `rows` that there are, such as one batch for a live sweep.
    pub fn part(&self, rows: std::ops::Range<usize>) -> Self {
        self.select(&Vec::from_iter(rows.start..rows.end.min(self.rows())))
    }

    /// For each row, a hash of it and of all the rows before it. `before` is that of the row before the first.
    pub(crate) fn chain_hashes(&self, mut before: u64) -> Vec<u64> {
        let (mut cursor, mut words) = (self.matrix.cursor(), Vec::new());
        let of_row = |row: usize| {
            words.clear();
            words.extend(
                cursor.row(row).iter().flat_map(|&(index, x)| [index, x.to_bits()]).map(u64::to_le_bytes),
            );
            words.extend(self.labels.of(row).iter().map(|label| match label {
                Label::Number(number) => number.to_le_bytes(),
                Label::Name(name) => XxHash3_64::oneshot(name.as_bytes()).to_le_bytes(),
            }));
            before = XxHash3_64::oneshot_with_seed(before, words.as_flattened());
            before
        };
        (0..self.rows()).map(of_row).collect()
    }

    pub(super) fn is_labelled(&self, row: usize, task: Task) -> bool {
        (task == Task::Multilabel && !self.is_only_predicted) || !self.labels.of(row).is_empty()
    }
}

/// Rows that are ready for a live sweep.
pub(crate) struct Piece {
    pub examples: Examples,
    pub are_labelled: Vec<bool>,
}

impl Coding {
    /// The coding of a stream that begins with `first`. It has every feature that a later row could have.
    pub fn of_stream(first: &Dataset, options: &DataOptions, classes: &[String]) -> Result<(Self, Remarks)> {
        let first = &*super::arrange(first.into(), options, 0)?;
        let (mut remarks, mut options) = (first.remarks.clone(), options.clone());
        let mut labelled = first.labelled(options.task == Some(Task::Multilabel)).into_owned();
        if labelled.rows() > 1 && labelled.is_sorted(None) {
            remarks.warnings.push(
                "the first rows are sorted by label, so the online figures flatter every learner; unless that is how \
                 the rows really arrive, use `sweep`, which shuffles them"
                    .into(),
            );
        }
        if let [.., last] = classes {
            labelled = Dataset {
                labels: Labels::parsed(classes).categorical(),
                origin: first.origin.clone(),
                ..Dataset::default()
            };
            options.positive = options.positive.or((classes.len() == 2).then(|| last.clone()));
        } else if first.rows() == 0 {
            refuse!("{}: it has no rows; check the path, or what writes to the pipe", first.name());
        } else if labelled.rows() == 0 {
            refuse!(
                "{}: none of the first rows has a label; give some, or name the labels with --classes",
                first.name()
            );
        }
        let groups = Vec::from_iter((0..labelled.labels.len()).map(|row| row..row + 1));
        let (problem, classes, costs) = targets::choose(&labelled, &groups, &options, &mut remarks)?;
        let size = 1 << options.bits.unwrap_or(super::USUAL_BITS);
        let indices = match &first.source {
            Source::Csv(schema) => 1..1 + schema.features(),
            // One more, for an array's last column after the rows of a file that counts from 1.
            source => source.first_index()..size + source.first_index(),
        };
        let (scale, bits) = (options.scale, options.bits);
        let transform = Transform {
            scale,
            bits,
            indices: indices.collect(),
            ..Transform::unscaled(0, options.intercept)
        };
        Ok((Self { problem, classes, costs, source: first.source.clone(), transform }, remarks))
    }

    pub fn no_examples(&self) -> Examples {
        Targets::new(self).examples
    }

    /// Encodes the rows up to the first bad one, and returns that row's error too.
    pub fn pieces(
        &self,
        data: &Dataset,
        options: &DataOptions,
        running: &mut Option<Running>,
    ) -> (Vec<Piece>, Result<()>) {
        if let Ok(piece) = self.piece_of_stream(data, options, running) {
            return (vec![piece], Ok(()));
        }
        let mut pieces = Vec::new();
        let each = |row: usize| {
            self.piece_of_stream(&data.part(row..row + 1), options, running).map(|own| pieces.push(own))
        };
        let ended = (0..data.rows()).try_for_each(each);
        (pieces, ended)
    }

    /// Encodes rows that are only to be predicted. Each is scaled as it would be if it were the next to be learnt.
    pub fn unlearnt(
        &self,
        data: &Dataset,
        options: &DataOptions,
        running: &mut Option<Running>,
    ) -> Result<Examples> {
        let unlabelled =
            Dataset { labels: Labels::none(data.rows()), is_only_predicted: true, ..data.clone() };
        Ok(self.piece_of_stream(&unlabelled, options, running)?.examples)
    }

    /// An error leaves `running` as it was.
    fn piece_of_stream(
        &self,
        data: &Dataset,
        options: &DataOptions,
        running: &mut Option<Running>,
    ) -> Result<Piece> {
        let folded = data.folded(self.transform.bits);
        let data = folded.as_ref().unwrap_or(data);
        let respelt = data.labels.spelt_as(&self.classes).map(|labels| Dataset { labels, ..data.clone() });
        let data = respelt.as_ref().unwrap_or(data);
        if [&self.source, &data.source].iter().any(|source| matches!(source, Source::Csv(_)))
            && self.source != data.source
        {
            refuse!(
                "{}: its format is unlike that of the first rows; give rows of the same kind",
                data.name()
            );
        }
        let shift = self.source.shift_for(&data.source, data.name())?;
        if shift <= 0 && data.source.first_index() > 0 && data.matrix.has_index_zero() {
            refuse!(
                "{}: it has index 0, unlike the first rows; start again with --first-index=0",
                data.place(0)
            );
        }
        let groups = Vec::from_iter((0..data.rows()).map(|row| row..row + 1));
        let are_labelled =
            Vec::from_iter((0..data.rows()).map(|row| data.is_labelled(row, self.problem.task)));
        let mut targets = Targets::new(self);
        for (group, &is_labelled) in groups.iter().zip(&are_labelled) {
            let labels = data.labels.of(group.start);
            if !is_labelled {
                targets.push_unseen();
            } else if labels.len() > 1 && self.problem.task != Task::Multilabel {
                refuse!(
                    "{}: the row has several labels; give one, or start again with --task=multilabel",
                    data.place(group.start)
                );
            } else if self.problem.task == Task::Regression && labels[0].as_number().is_none() {
                refuse!(
                    "{}: the label `{}` is no number; correct it",
                    data.place(group.start),
                    excerpt(&labels[0].text())
                );
            } else if !targets.push(data, group)? {
                let label = Vec::from_iter(labels.iter().map(Label::text)).join(",");
                refuse!(
                    "{}: the label `{}` is new; correct it, or start again with every label in --classes",
                    data.place(group.start),
                    excerpt(&label)
                );
            }
        }
        self.weigh(data, &groups, options.class_weight.as_ref(), &mut targets.examples)?;
        // Only a table's row can still be too large after its scaling.
        let before = running.as_ref().map(|running| running.columns.clone());
        match add_rows(
            &self.transform,
            shift,
            data,
            data.matrix.cursor(),
            &groups,
            targets.examples,
            running.as_mut(),
        ) {
            Ok((examples, _)) => Ok(Piece { examples, are_labelled }),
            Err(error) => {
                running.iter_mut().zip(before).for_each(|(running, before)| running.columns = before);
                Err(error)
            }
        }
    }
}
