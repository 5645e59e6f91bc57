//! Data sets and experiments, from Python's arrays and keywords.

use std::path::PathBuf;
use std::rc::Rc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pyo3::types::{PyCapsule, PyIterator};
use streamsweep::{ClassWeight, Study};
use streamsweep::{Labels, Learner};

use crate::{FEW_ROWS, OrRaise, worker};

#[derive(FromPyObject)]
pub enum GivenLabels {
    Numbers(PyBuffer<f64>),
    Names(Vec<String>),
    Sets(Vec<Vec<String>>),
}

impl GivenLabels {
    pub fn into_labels(self, py: Python) -> PyResult<Labels> {
        Ok(match self {
            Self::Numbers(numbers) => Labels::numbers(numbers.to_vec(py)?),
            Self::Names(names) => Labels::names(names),
            Self::Sets(sets) => Labels::sets(sets),
        })
    }
}

/// Some rows, as the arrays of a CSR matrix. Dense rows have no indices.
struct Piece {
    starts: Vec<i64>,
    indices: Option<Vec<i64>>,
    values: Vec<f64>,
}

impl Piece {
    fn new(arrays: &Bound<PyAny>) -> PyResult<Self> {
        let (starts, indices, values): (PyBuffer<i64>, Option<PyBuffer<i64>>, PyBuffer<f64>) =
            arrays.extract()?;
        let (py, indices) = (arrays.py(), indices.map(|own| own.to_vec(arrays.py())).transpose()?);
        let (starts, values) = (starts.to_vec(py)?, values.to_vec(py)?);
        let are_sound =
            |indices: &Vec<i64>| indices.len() == values.len() && indices.iter().all(|&at| at >= 0);
        let is_within = |start: &i64| (0..=values.len() as i64).contains(start);
        if !starts.is_sorted() || !starts.iter().all(is_within) || !indices.as_ref().is_none_or(are_sound) {
            return Err(PyValueError::new_err(
                "the sparse matrix's index arrays are not valid; build it again",
            ));
        }
        Ok(Self { starts, indices, values })
    }

    fn rows(self) -> impl Iterator<Item = impl Iterator<Item = (usize, f64)>> {
        let shared = Rc::new(self);
        (1..shared.starts.len()).map(move |row| {
            let (own, start, end) =
                (shared.clone(), shared.starts[row - 1] as usize, shared.starts[row] as usize);
            (start..end).map(move |at| {
                (own.indices.as_ref().map_or(at - start, |all| all[at] as usize), own.values[at])
            })
        })
    }
}

#[pyclass(module = "streamsweep._native")]
pub struct Dataset(pub streamsweep::Dataset);

#[pymethods]
impl Dataset {
    /// Builds a data set of `count` rows, which arrive in pieces so that they are never all copied at once.
    #[new]
    fn new(
        pieces: Bound<PyIterator>,
        count: usize,
        labels: Option<GivenLabels>,
        are_classes: bool,
        candidates: Option<Vec<i64>>,
        groups: Option<Vec<i64>>,
        weights: Option<PyBuffer<f64>>,
    ) -> PyResult<Self> {
        let py = pieces.py();
        let labels = labels.map_or(Ok(Labels::none(count)), |labels| labels.into_labels(py))?;
        let labels = if are_classes { labels.categorical() } else { labels };
        let (mut raised, mut is_dense) = (None, false);
        let pieces = pieces
            .map_while(|own| own.and_then(|own| Piece::new(&own)).map_err(|error| raised = Some(error)).ok())
            .inspect(|piece| is_dense = piece.indices.is_none());
        let data = streamsweep::Dataset::from_sparse(pieces.flat_map(Piece::rows), labels);
        let mut data = raised.map_or_else(|| data.or_raise(), Err)?;
        if is_dense {
            data = data.in_columns();
        }
        if let Some(weights) = weights {
            data = data.with_weights(weights.to_vec(py)?).or_raise()?;
        }
        if let Some(candidates) = candidates {
            data = data.with_candidates(&candidates).or_raise()?;
        }
        Ok(Self(if let Some(groups) = groups { data.with_groups(&groups).or_raise()? } else { data }))
    }

    fn source(&self) -> String {
        self.0.source_json()
    }
}

/// The bytes of a CSR matrix's three arrays, the rows that were kept, and warnings.
type Encoded = ([Vec<u8>; 3], Vec<usize>, Vec<String>);

#[pyclass(frozen, module = "streamsweep._native")]
pub struct FrameCoding(streamsweep::FrameCoding);

#[pymethods]
impl FrameCoding {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        streamsweep::FrameCoding::parse(json).map(Self).or_raise()
    }
}

#[pyclass(frozen, module = "streamsweep._native")]
pub struct Frame(pub streamsweep::Frame);

#[pymethods]
impl Frame {
    /// Builds a frame from the capsule that `__arrow_c_stream__` returns.
    #[new]
    fn new(capsule: &Bound<PyCapsule>) -> PyResult<Self> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<FFI_ArrowArrayStream>();
        // SAFETY: Arrow's protocol gives a capsule of this name a valid stream, which its consumer may move out.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) };
        let reader =
            reader.map_err(|cause| PyValueError::new_err(format!("the frame cannot be read: {cause}")))?;
        streamsweep::Frame::new(reader).map(Self).or_raise()
    }

    fn dataset(
        slf: Py<Self>,
        py: Python,
        beside: &Dataset,
        label: Option<String>,
        experiment: &Experiment,
    ) -> PyResult<Dataset> {
        let (beside, options) = (beside.0.clone(), experiment.0.data.clone());
        worker::run(py, None, move |_| slf.get().0.dataset(&beside, label, &options).map(Dataset))
    }

    fn encode(
        slf: Py<Self>,
        py: Python,
        coding: Py<FrameCoding>,
        experiment: &Experiment,
    ) -> PyResult<Encoded> {
        let (is_brief, options) = (slf.get().0.rows() <= FEW_ROWS, experiment.0.data.clone());
        let encode = move || slf.get().0.encode(&coding.get().0, &options);
        let found = if is_brief { encode().or_raise()? } else { worker::run(py, None, move |_| encode())? };
        let [starts, indices] =
            [found.starts, found.indices].map(|own| own.into_iter().flat_map(i64::to_ne_bytes).collect());
        Ok((
            [starts, indices, found.values.into_iter().flat_map(f64::to_ne_bytes).collect()],
            found.rows,
            found.warnings,
        ))
    }
}

#[pyclass(module = "streamsweep._native")]
pub struct Experiment(pub streamsweep::Experiment);

#[pymethods]
impl Experiment {
    #[new]
    fn new(path: Option<PathBuf>) -> PyResult<Self> {
        path.map_or(Ok(Default::default()), streamsweep::Experiment::read).map(Self).or_raise()
    }

    #[staticmethod]
    fn automatic() -> Self {
        Self(streamsweep::Experiment::automatic())
    }

    /// The options at the top of a study file.
    #[staticmethod]
    fn of_study(path: PathBuf) -> PyResult<Self> {
        Study::read(&path, Ok).map(|study| Self(study.common)).or_raise()
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        streamsweep::Experiment::parse(text).map(Self).or_raise()
    }

    /// The names of the parameters that each learner was given.
    fn parameters(&self) -> Vec<Vec<&str>> {
        self.0.learners.iter().map(|learner| learner.parameters().collect()).collect()
    }

    /// The options that an estimator also has, under the estimator's names.
    fn estimator_options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (experiment, options) = (&self.0, PyDict::new(py));
        match &experiment.data.class_weight {
            Some(ClassWeight::Table(table)) => {
                options.set_item("class_weight", table.clone().into_py_dict(py)?)?
            }
            other => options.set_item("class_weight", other.as_ref().map(|_| "balanced"))?,
        }
        options.set_item("intercept", experiment.data.intercept)?;
        options.set_item("average", experiment.average)?;
        options.set_item("epochs", experiment.epochs)?;
        options.set_item("shuffle", experiment.permutations > 0)?;
        options.set_item("random_state", experiment.seed)?;
        Ok(options)
    }

    /// Drops the data file's location, because the data will be given in memory.
    fn forget_file(&mut self) {
        self.0.data.set_paths([]);
        self.0.data.source = None;
    }

    /// The `missing` option, whether any option names cells or columns, and the `weight` option.
    fn treatment(&self) -> (Option<String>, bool, Option<String>) {
        let data = &self.0.data;
        let names_cells = data.na.is_some() || data.named_columns().next().is_some();
        (data.missing.map(|missing| missing.to_string()), names_cells, data.weight.clone())
    }

    /// Whether columns and labels are taken as they stand.
    fn is_literal(&self) -> bool {
        self.0.data.literal
    }

    #[staticmethod]
    fn options() -> Vec<&'static str> {
        streamsweep::Experiment::options().into()
    }

    /// `value` is written as in an experiment file.
    fn set(&mut self, name: &str, value: &str) -> PyResult<()> {
        self.0.set(name, value).or_raise()
    }

    fn add_learner(&mut self, algorithm: String, parameters: Vec<(String, String)>) {
        let with = |learner: Learner, (name, values): (String, String)| learner.with(name, values);
        self.0.learners.push(parameters.into_iter().fold(Learner::new(algorithm), with));
    }
}
