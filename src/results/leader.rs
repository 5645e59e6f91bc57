//! The leader of a live sweep: the setting that has done best so far, which makes the predictions.

use super::{Cell, Metric};
use crate::data::Task;
use crate::error::{Result, refuse};
use crate::experiment::Sweep;
use crate::learner::Tally;
use crate::words::{counted, number_text, to_digits};

/// The leader is chosen after rounds 1, 2, 4 and so on up to this, and then after every so many.
const BLOCK: u32 = 64;
const MOST_POINTS: u32 = 1000;

/// The first round after `rounds` at which the leader is chosen.
pub(crate) fn next_choice(rounds: u32) -> u32 {
    if rounds < BLOCK { (rounds + 1).next_power_of_two() } else { (rounds + 1).next_multiple_of(BLOCK) }
}

/// Whether a history of at most `points` evenly spaced rounds keeps round `at`, once `rounds` are done.
pub(crate) fn is_kept(at: u32, rounds: u32, points: u32) -> bool {
    rounds <= BLOCK || at.is_multiple_of(rounds.div_ceil(points).next_power_of_two().max(BLOCK))
}

/// What the leaders have counted up to a round, and the setting that led in it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Record {
    pub rounds: u32,
    pub setting: usize,
    pub mistakes: u32,
    /// The sum of [`Tally::error`].
    pub error: f64,
}

impl Record {
    /// A note on the rounds since an earlier record, if there are rounds both before and after that.
    pub fn about_rounds_since(self, before: Self, sweep: &Sweep) -> Option<String> {
        let rounds = Some(self.rounds - before.rounds).filter(|&rounds| rounds > 0 && before.rounds > 0)?;
        let (name, sum) = match error_column(sweep) {
            Some(name) => (name, self.error - before.error),
            None => ("error_rate", f64::from(self.mistakes - before.mistakes)),
        };
        let mean = number_text(to_digits(sum / f64::from(rounds), 5));
        Some(format!("the leader had {name} = {mean} over {}", counted(rounds as usize, "new round")))
    }
}

/// The name of the mean of [`Record::error`], if the sweep has one.
fn error_column(sweep: &Sweep) -> Option<&'static str> {
    match sweep.task() {
        Task::Regression => Some("mae"),
        Task::CostSensitive => Some("mean_cost"),
        _ => sweep.has_log_loss().then_some("log_loss"),
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Leader {
    pub half_life: Option<f64>,
    /// The record at the latest choice, with the setting that was chosen, and that setting's own tally then.
    pub chosen: Record,
    pub start: Tally,
    /// For each setting: its faded sum of the ranking metric, and its plain sum, both at the latest choice.
    pub sums: Vec<[f64; 2]>,
    pub history: Vec<Record>,
}

/// The total that a metric is a mean of, or rises with.
pub(crate) fn summand(sweep: &Sweep, metric: &Metric) -> Result<fn(&Tally) -> f64> {
    Ok(match metric.name {
        "error_rate" | "mistakes" => |tally| tally.mistakes.into(),
        "log_loss" if !sweep.has_log_loss() => {
            refuse!("--rank-by=log_loss needs every learner to be logistic; leave the others out")
        }
        "log_loss" | "mae" | "cost" | "mean_cost" => |tally| tally.error.value(),
        "rmse" => |tally| tally.squared_error.value(),
        "loss" => |tally| tally.loss.value(),
        other => refuse!(
            "--rank-by={other} is no sum over the rounds; use error_rate, log_loss, mae, rmse, cost or loss"
        ),
    })
}

impl Leader {
    pub fn new(settings: usize, half_life: Option<f64>) -> Self {
        Self { half_life, sums: vec![[0.0; 2]; settings], ..Self::default() }
    }

    /// The record at `rounds`, given the leader's tally then. A round that it missed by stopping is a mistake.
    pub fn at(&self, rounds: u32, tally: &Tally) -> Record {
        let Record { mistakes, error, setting, .. } = self.chosen;
        let (own, missed) = (
            tally.mistakes - self.start.mistakes,
            (rounds - self.chosen.rounds) - (tally.rounds - self.start.rounds),
        );
        let error = error + (tally.error.value() - self.start.error.value());
        Record { rounds, setting, mistakes: mistakes + own + missed, error }
    }

    /// Chooses the leader after `rounds`. `tally` gives each setting's counts then.
    pub fn choose(&mut self, rounds: u32, summand: fn(&Tally) -> f64, tally: impl Fn(usize) -> Tally) {
        let record = self.at(rounds, &tally(self.chosen.setting));
        let fading =
            self.half_life.map_or(1.0, |life| libm::exp2(-f64::from(rounds - self.chosen.rounds) / life));
        let mut best = (f64::INFINITY, record.setting);
        for (setting, [faded, plain]) in self.sums.iter_mut().enumerate() {
            let own = tally(setting);
            (*faded, *plain) = (*faded * fading + (summand(&own) - *plain), summand(&own));
            if own.running() && *faded < best.0 {
                best = (*faded, setting);
            }
        }
        (self.chosen, self.start) = (Record { setting: best.1, ..record }, tally(best.1));
        if is_kept(rounds, rounds, MOST_POINTS) {
            self.history.retain(|own| own.rounds < BLOCK || is_kept(own.rounds, rounds, MOST_POINTS));
            self.history.push(record);
        }
    }

    /// The columns and rows of `leader.csv`, given the leader's tally at the present round.
    pub fn table(&self, sweep: &Sweep, rounds: u32, tally: &Tally) -> (Vec<String>, Vec<Vec<Cell>>) {
        let mut records = self.history.clone();
        if records.last().is_none_or(|last| last.rounds < rounds) && rounds > 0 {
            records.push(self.at(rounds, tally));
        }
        let error = error_column(sweep);
        let means =
            ["error_rate"].into_iter().chain(error).flat_map(|name| [name.into(), format!("window_{name}")]);
        let row = |(now, before): (&Record, Record)| {
            let sums = [|own: &Record| f64::from(own.mistakes), |own: &Record| own.error];
            let means = sums[..1 + usize::from(error.is_some())].iter().flat_map(|sum| {
                [Record::default(), before]
                    .map(|from| Cell::Number((sum(now) - sum(&from)) / f64::from(now.rounds - from.rounds)))
            });
            let counts = [now.rounds.into(), now.setting as _, now.mistakes.into()].map(Cell::Integer);
            counts.into_iter().chain(means).collect()
        };
        let rows = records
            .iter()
            .zip([Record::default()].into_iter().chain(records.iter().copied()))
            .map(row)
            .collect();
        (["rounds", "setting", "mistakes"].map(String::from).into_iter().chain(means).collect(), rows)
    }
}
