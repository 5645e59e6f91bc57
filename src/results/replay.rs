//! Runs one stream again, to look inside it.

use ndarray::Array2;

use super::Cell;
use crate::backend::Job;
use crate::engine::{Engine, Outcome, Pass, Run, stream_of};
use crate::error::{Error, Result, refuse, run_error};
use crate::experiment::Sweep;

impl Sweep {
    /// The columns of [`Sweep::trace`].
    pub const TRACE_COLUMNS: [&str; 8] =
        ["round", "example", "score", "loss", "tau", "delta", "q", "mistake"];

    /// Replays a stream on the CPU, and hands `receive` a row for each round until the stream ends or stops.
    pub fn trace(
        &self,
        engine: &Engine,
        stream: usize,
        mut receive: impl FnMut([Cell; 8]),
    ) -> Result<(), Error> {
        self.check_stream(stream)?;
        let (grid, data) = (self.grid_of(self.setting_of(stream)), &self.data_of(self.fold_of(stream))?);
        let streams = &[stream_of(self, grid, stream)];
        let (job, mut number) = (Job { data: &data.examples, design: &grid.design, streams }, 0);
        Ok(engine.cpu.trace(job, self.rounds_on(data), &mut |_, round| {
            number += 1;
            let [score, loss, tau, delta, q] =
                [round.score, round.loss, round.tau, round.delta, round.q].map(Cell::single);
            let (example, mistake) =
                (Cell::Integer(u64::from(round.example) + 1), Cell::Integer(round.mistake.into()));
            let delta = if grid.design.representation.projects() { delta } else { Cell::Empty };
            receive([Cell::Integer(number), example, score, loss, tau, delta, q, mistake]);
        })?)
    }

    /// Runs one stream of a linear learner again, and returns its final or averaged weights.
    ///
    /// There is a row for each class in sorted order, or a single row. The columns are the features that occur,
    /// ascending, then the intercept.
    pub fn weights(&self, engine: &Engine, stream: usize) -> Result<Array2<f32>, Error> {
        self.check_stream(stream)?;
        let (grid, data) = (self.grid_of(self.setting_of(stream)), &self.data_of(self.fold_of(stream))?);
        if grid.design.has_kernel() {
            refuse!("stream {stream} has a kernel, so no weight vector; choose a stream of a linear learner");
        }
        let (pass, mut found) = (Pass { grid, data, stops: &[], wants_function: &|_| true }, None);
        let mut keep = |_, _: Outcome, function| found = function;
        Run::new(engine, self, &mut |_| {}).execute(&pass, vec![stream], Vec::new(), &mut keep)?;
        let shape = (data.examples.outputs, data.examples.features);
        let weights = found.and_then(|function| Array2::from_shape_vec(shape, function.weights).ok());
        weights.ok_or_else(|| run_error!("stream {stream} gave no weights").into())
    }
}
