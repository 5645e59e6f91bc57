//! The [`Online`] learner, which arranges each piece of data so that it continues a single stream.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::cohort::Runner;
use crate::backend::{Batch, Picks, Stream};
use crate::data::{ClassWeight, Coding, Dataset, Entry, Examples, Label, Labels, Order, Prepared, Source};
use crate::engine::{Engine, Event, Scoring};
use crate::error::{ErrorKind, Result, input_error, refuse};
use crate::experiment::{Experiment, Grid, Sweep};
use crate::learner::{Parameter, Status, Storage};
use crate::model::{Model, Resumable, Rows};
use crate::store::{self, Cohort};
use crate::words::counted;

/// Rounds between two checks for an interrupt.
const STRIDE: u32 = 2048;

/// One setting of one learner, which learns on the CPU from each piece of data that it is given.
///
/// Learning piece by piece gives the same bits as one stream over all the data. Only the default `gamma` differs: it is
/// one over the number of columns, since it is not yet known which columns will occur.
#[derive(Debug, Clone)]
pub struct Online {
    experiment: Experiment,
    grid: Grid,
    /// It does not shuffle, since its examples are already laid out in order.
    stream: [Stream; 1],
    coding: Coding,
    /// Which features have occurred.
    seen: Vec<bool>,
    cohort: Cohort,
}

impl Online {
    /// Takes from the experiment its one learner, `seed`, `average`, and the data's `task`, `costs`,
    /// `class_weight` and `intercept`.
    ///
    /// Rows will have `columns` features, from 0, and `classes` lists every label that they may have.
    pub fn new(experiment: &Experiment, columns: usize, classes: Labels) -> Result<Self> {
        Self::on(experiment, Coding::declared(&experiment.data, columns, classes)?)
    }

    /// A learner for a sweep's `setting`, trained as its first stream is but on all the data, with classes numbered from 0.
    ///
    /// `columns` is the width of the source array, if the data came from an array.
    pub fn after(sweep: &Sweep, setting: usize, engine: &Engine, columns: Option<usize>) -> Result<Self> {
        let (mut coding, mut examples) = (sweep.whole.coding.clone(), sweep.whole.examples.clone());
        let mut experiment = Experiment {
            learners: vec![sweep.grid_of(setting).learner_of(setting)],
            ..sweep.experiment.clone()
        };
        let numbers = Vec::from_iter((0..coding.classes.len()).map(|class| Label::Number(class as f64)));
        experiment.data.class_weight = experiment
            .data
            .class_weight
            .map(|wish| coding.settled(&wish, &examples, &numbers))
            .transpose()?;
        (coding.classes, experiment.data.positive) = (numbers, None);
        if let Some(columns) = columns.filter(|_| !matches!(coding.source, Source::Libsvm { .. })) {
            coding.widen(columns, &mut examples);
        }
        let mut learner = Self::on(&experiment, coding)?;
        learner.learn_from(engine, examples, true, &mut |_| {}).map(|()| learner)
    }

    fn on(experiment: &Experiment, coding: Coding) -> Result<Self> {
        let kept = Examples::empty(coding.problem, coding.transform.features(), coding.outputs());
        let (seen, state) = (vec![false; kept.features], Default::default());
        let mut learner =
            Self::resume(experiment.clone(), Resumable { coding, seen, kept: kept.clone(), state })?;
        learner.cohort = Cohort::blank(&learner.grid.design, &[0], kept);
        Ok(learner)
    }

    fn resume(experiment: Experiment, Resumable { coding, seen, kept, state }: Resumable) -> Result<Self> {
        let (grid, order) =
            (only_grid(&experiment, &coding)?, Order::new(experiment.seed, experiment.first_permutation()));
        let (stream, rounds) =
            ([Stream::new(&grid.design, &grid.point(0), order.unshuffled())], state.tally.rounds);
        let mut cohort = Cohort::of(&[0], vec![state], kept);
        cohort.wave.rounds = rounds;
        Ok(Self { experiment, grid, stream, coding, seen, cohort })
    }

    fn resumable(&self) -> Resumable {
        let (Self { coding, seen, cohort, .. }, state) = (self, self.cohort.state(0).into_owned());
        Resumable { coding: coding.clone(), seen: seen.clone(), kept: cohort.kept.clone(), state }
    }

    fn runner(&self) -> Runner<'_> {
        Runner { grid: &self.grid, streams: &self.stream }
    }

    /// Serialises all that the learner needs to continue, in a versioned format that later releases will read.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        store::pack_learner(&self.experiment, &self.resumable())
    }

    /// Reads what [`Online::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        store::unpack_learner(bytes).and_then(|(experiment, learnt)| Self::resume(experiment, learnt))
    }

    /// Learns from each example in turn. An error or an interrupt leaves the learner unchanged.
    pub fn learn(&mut self, engine: &Engine, data: &Dataset, mut observer: impl FnMut(Event)) -> Result<()> {
        self.take(engine, data, false, &mut observer)
    }

    /// Like [`Online::learn`], but for the experiment's `epochs`, and in its first shuffle if it has `permutations`.
    pub fn learn_epochs(
        &mut self,
        engine: &Engine,
        data: &Dataset,
        mut observer: impl FnMut(Event),
    ) -> Result<()> {
        self.take(engine, data, true, &mut observer)
    }

    fn take(
        &mut self,
        engine: &Engine,
        data: &Dataset,
        is_whole: bool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<()> {
        if let Some(mut settled) = self.settled_on(data, is_whole)? {
            return settled.take(engine, data, is_whole, observer).map(|()| *self = settled);
        }
        let fresh = self.coding.piece(data, self.experiment.data.class_weight.as_ref())?;
        if let faint @ 1.. = data.faint_rows() {
            let rows = counted(faint, "row");
            observer(Event::Warning(&format!(
                "all values are below 2^-40, and count as 0, in {rows}; scale them first"
            )));
        }
        self.learn_from(engine, fresh, is_whole, observer)
    }

    fn learn_from(
        &mut self,
        engine: &Engine,
        mut fresh: Examples,
        is_whole: bool,
        observer: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let (permutation, epochs) =
            if is_whole { (self.experiment.first_permutation(), self.experiment.epochs) } else { (0, 1) };
        let occurring = Vec::from_iter(fresh.entries.iter().map(|entry| entry.feature));
        let mut replica =
            Runner { grid: &self.grid, streams: &self.stream }.copy(&self.cohort, 0, &mut fresh);
        let (start, count) = (self.cohort.wave.rounds, fresh.len().checked_mul(epochs));
        let Some(end) = count.and_then(|count| count.checked_add(start)).filter(|&end| end <= 4_000_000_000)
        else {
            refuse!("a learner can take 4e9 rounds in all; start a new one");
        };
        let next = Picks::of_rounds(
            &fresh,
            Order::new(self.experiment.seed, permutation),
            0..end - start,
            usize::MAX,
        );
        let run = |batch: &mut dyn Batch| {
            for until in (start..end).step_by(STRIDE as usize).map(|done| end.min(done + STRIDE)) {
                batch.advance(until)?;
                observer(Event::Progress(f64::from(until - start) / f64::from(end - start)));
                engine.check_interrupt()?;
            }
            Ok(())
        };
        replica.learn(&engine.cpu, &next, run)?;
        let (status, rounds) = (replica.tally().status(), replica.tally().rounds);
        if let Some(advice) = status.advice(self.coding.transform.scale != crate::data::Scale::None) {
            let stop =
                input_error!("the learner stopped with status {status} after {rounds} rounds: {advice}");
            return Err(if status == Status::MaxSupport {
                stop
            } else {
                stop.about(ErrorKind::OutOfRange, "scale")
            });
        }
        replica.replace(&mut self.cohort);
        occurring.into_iter().for_each(|feature| self.seen[feature as usize] = true);
        Ok(())
    }

    /// A copy of the learner with `gamma=auto` and balanced weights resolved to numbers, or `None` if it has neither.
    fn settled_on(&self, data: &Dataset, is_whole: bool) -> Result<Option<Self>> {
        let is_balanced = self.experiment.data.class_weight == Some(ClassWeight::Balanced);
        let (coding, has_auto_gamma) = (&self.coding, self.experiment.has_auto_gamma());
        match (has_auto_gamma, is_balanced) {
            (false, false) => return Ok(None),
            _ if is_whole => {}
            (true, _) => refuse!(
                "gamma=auto is worked out from all the rows, not from a first piece; fit first, or give a number"
            ),
            (false, _) => refuse!(
                "balanced weights are worked out from all the rows, not from a first piece; fit first, or give each \
                 class's weight"
            ),
        }
        let mut experiment = self.experiment.clone();
        if has_auto_gamma {
            experiment.learners = self.experiment.learners_on(Some(&coding.piece(data, None)?))?;
        }
        if is_balanced {
            let examples = coding.piece(data, None)?;
            experiment.data.class_weight =
                Some(coding.settled(&ClassWeight::Balanced, &examples, &coding.classes)?);
        }
        Self::resume(experiment, self.resumable()).map(Some)
    }

    /// Equals [`Model::scores`] on [`Self::model`], without the cost of building the model.
    pub fn scores<'a>(&self, rows: impl Rows<'a>) -> Result<Array2<f32>> {
        let (coding, design) = (&self.coding, &self.grid.design);
        let mut rows = coding.unlabelled(&*rows.into_dataset()?, design.has_kernel())?;
        let replica = self.runner().copy(&self.cohort, 0, &mut rows.examples);
        let scores = replica.scores(Scoring::of_held_out(&rows, replica.support()), design.averages)?;
        Ok(scores.mapv_into(|score| coding.transform.with_target_mean(score)))
    }

    /// The learner's current function or, with `average`, the mean of its functions so far.
    pub fn model(&self) -> Model {
        let data =
            Prepared { examples: self.cohort.kept.clone(), coding: self.coding.clone(), held_out: None };
        Model::new(&data, &self.grid, 0, &self.runner().function(&self.cohort, 0))
    }

    /// The learner's `rounds`, `mistakes`, `updates` and `support` so far.
    pub fn counts(&self) -> BTreeMap<&'static str, u32> {
        let tally = &self.cohort.wave.states[0].tally;
        [
            ("rounds", tally.rounds),
            ("mistakes", tally.mistakes),
            ("updates", tally.updates),
            ("support", tally.support),
        ]
        .into()
    }

    /// The value of a numeric parameter, given or default. `gamma=auto` has one after [`Online::learn_epochs`].
    pub fn parameter(&self, name: &str) -> Option<f64> {
        let is_open = name == Parameter::Gamma.name() && self.experiment.has_auto_gamma();
        self.grid.point(0).named(name)?.number().filter(|_| !is_open)
    }

    /// The `state_hash` that a sweep over the same examples would give. Like a sweep, it ignores features that never occur.
    pub fn state_hash(&self) -> String {
        let (seen, mut compact, mut state) =
            (&self.seen, self.cohort.kept.clone(), self.cohort.state(0).into_owned());
        let ranks =
            seen.iter().scan(0, |next, &is_seen| Some(std::mem::replace(next, *next + u32::from(is_seen))));
        let ranks: Vec<_> = ranks.collect();
        compact.entries.iter_mut().for_each(|Entry { feature, .. }| *feature = ranks[*feature as usize]);
        if self.grid.design.storage() == Storage::Weights {
            let mut is_seen = seen.iter().cycle();
            state.weights.retain(|_| is_seen.next() == Some(&true));
        }
        format!("{:016x}", state.hash(&compact))
    }
}

fn only_grid(experiment: &Experiment, coding: &Coding) -> Result<Grid> {
    experiment.check()?;
    if experiment.label_noise.is_some() {
        refuse!(
            "--label-noise is for sweeps and studies; leave it out, and change the labels that you pass in"
        );
    }
    match <[Grid; 1]>::try_from(experiment.grids(coding.problem, coding.transform.indices.len())?) {
        Ok([mut grid]) if grid.settings.len() == 1 => {
            grid.fit_to(&Examples::empty(coding.problem, coding.transform.features(), coding.outputs()))?;
            if experiment.data.class_weight.is_some() {
                grid.expect_weights()?;
            }
            Ok(grid)
        }
        _ => refuse!("an online learner has one setting; give each parameter one value, or run a sweep"),
    }
}
