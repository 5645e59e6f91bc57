//! Replays one stream, for a trace of its rounds, its counts part of the way, its time or its final weights.

use std::sync::mpsc;
use std::time::Instant;

use ndarray::Array2;

use crate::backend::{Round, Stretch};
use crate::engine::{Engine, Event, Learnt, Outcome, Pass, Session};
use crate::error::{Result, refuse, run_error};
use crate::experiment::Sweep;
use crate::learner::Tally;
use crate::results::Cell;

/// The number of rounds of a trace that are buffered at once.
const STRETCH: u32 = 1 << 16;

pub(super) fn trace(
    sweep: &Sweep,
    engine: &Engine,
    stream: usize,
    receive: &mut dyn FnMut([Cell; 8]),
) -> Result<()> {
    sweep.check_stream(stream)?;
    let (grid, data) = (sweep.grid_of_stream(stream), &sweep.data_of(sweep.fold_of(stream))?);
    let (sender, seen) = mpsc::channel();
    let see = |_, seen: Stretch| drop(sender.send((seen.done, seen.rounds.to_vec())));
    let pass = Pass { observer: Some(&see), ..Pass::new(grid, &data.examples) };
    let mut ignore = |_: Event| {};
    let mut session = Session::new(engine, sweep, &mut ignore);
    let (mut fresh, mut paused, mut until) = (vec![stream], Vec::new(), 0_u32);
    loop {
        until = until.saturating_add(STRETCH);
        paused =
            session.advance(&pass, std::mem::take(&mut fresh), paused, until, &mut |_, _: Outcome, _| {})?;
        for (done, rounds) in seen.try_iter() {
            let numbered = rounds.iter().zip(u64::from(done) + 1..);
            numbered.for_each(|(round, number)| {
                receive(cells(number, round, grid.design.representation.projects()))
            });
        }
        if !paused.iter().flat_map(|wave| &wave.states).any(|state| state.tally.running()) {
            return Ok(());
        }
    }
}

fn cells(number: u64, round: &Round, projects: bool) -> [Cell; 8] {
    let [score, loss, tau, delta, q] =
        [round.score, round.loss, round.tau, round.delta, round.q].map(Cell::single);
    let [number, example, mistake] =
        [number, u64::from(round.example) + 1, round.mistake.into()].map(Cell::Integer);
    [number, example, score, loss, tau, if projects { delta } else { Cell::Empty }, q, mistake]
}

/// The counts of the sweep's first stream after `rounds`, which must be fewer than all.
pub(super) fn tally_after(sweep: &Sweep, engine: &Engine, rounds: u32) -> Result<Tally> {
    let pass = Pass::new(&sweep.grids[0], &sweep.whole.examples);
    let paused = Session::new(engine, sweep, &mut |_| {}).advance(
        &pass,
        vec![0],
        Vec::new(),
        rounds,
        &mut |_, _: Outcome, _| {},
    )?;
    let state = paused.iter().flat_map(|wave| &wave.states).next();
    state.map(|state| state.tally).ok_or_else(|| run_error!("the stream stopped within {rounds} rounds"))
}

/// The time that the sweep's first stream takes to learn. A short stream is run several times, and the fastest counts.
pub(super) fn seconds(sweep: &Sweep, engine: &Engine) -> Result<f64> {
    const MOST_RUNS: usize = 5;
    const ENOUGH_SECONDS: f64 = 0.05;
    let (data, mut times) = (&sweep.data_of(0)?.examples, Vec::new());
    while times.len() < MOST_RUNS && times.iter().sum::<f64>() < ENOUGH_SECONDS {
        let (pass, started) = (Pass::new(&sweep.grids[0], data), Instant::now());
        Session::new(engine, sweep, &mut |_| {}).advance(
            &pass,
            vec![0],
            Vec::new(),
            sweep.rounds_on(data),
            &mut |_, _: Outcome, _| {},
        )?;
        times.push(started.elapsed().as_secs_f64());
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

pub(super) fn weights(sweep: &Sweep, engine: &Engine, stream: usize) -> Result<Array2<f32>> {
    sweep.check_stream(stream)?;
    let (grid, data) = (sweep.grid_of_stream(stream), &sweep.data_of(sweep.fold_of(stream))?.examples);
    if grid.design.has_kernel() {
        refuse!("stream {stream} has a kernel, so no weight vector; choose a stream of a linear learner");
    }
    let (pass, mut found) = (Pass { wants_function: &|_| true, ..Pass::new(grid, data) }, None);
    let keep = &mut |_, _: Outcome, learnt: Learnt| found = learnt.function;
    Session::new(engine, sweep, &mut |_| {}).advance(
        &pass,
        vec![stream],
        Vec::new(),
        sweep.rounds_on(data),
        keep,
    )?;
    let weights = found
        .and_then(|function| Array2::from_shape_vec((data.outputs, data.features), function.weights).ok());
    weights.ok_or_else(|| run_error!("stream {stream} gave no weights"))
}
