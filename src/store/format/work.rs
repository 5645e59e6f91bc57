//! What checkpoints and shards hold.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::wire::{Index, Wire, wire};
use crate::learner::Status;
use crate::math::Total;
use crate::store::checkpoint;
use crate::store::envelope::{Flaw, Parts};
use crate::{backend, bounds, engine, learner};

wire! {
    struct Finished for checkpoint::Finished { outcomes: Vec<(Index, Outcome)>, certificates: Vec<Certified>, }
    struct Outcome for engine::Outcome {
        tally: Tally,
        first_epoch: Option<Box<Tally>>,
        hash: u64,
        norm: f64,
        nonzero: u64,
        test_error: Option<f64>,
        test_loss: Option<f64>,
        figures: Option<Box<Figures>>,
        history: Box<[Mark]>,
    }
    struct Figures for engine::Figures {
        false_predictions: Option<[f64; 2]>,
        balanced_error: Option<f64>,
        f1: Option<f64>,
        macro_f1: Option<f64>,
        precision: Option<f64>,
        recall: Option<f64>,
        rmse: Option<f64>,
        log_loss: Option<f64>,
        auc: Option<f64>,
        average_precision: Option<f64>,
    }
    struct Mark for engine::Mark { rounds: u32, mistakes: u32, support: u32, error: f64, loss: f64, }
    struct Certificate for bounds::Certificate {
        theorem: String,
        is_requested: bool,
        observed: f64,
        verdict: Result<(f64, bool), String>,
        realised: [Option<f64>; 3],
        comparator: Option<[f64; 2]>,
    }
    struct Wave for engine::Wave { streams: Vec<Index>, rounds: u32, states: States, histories: Vec<Vec<Mark>>, first_epochs: Vec<Tally>, }
    struct Support for backend::Support {
        slots: Vec<Slot>,
        factor: Vec<f32>,
        table: Vec<Vec<f32>>,
        retired: Vec<f32>,
        slack: f32,
    }
    struct Slot for backend::Slot { example: u32, born: u32, statistic: f32, }
}

#[derive(Serialize, Deserialize)]
pub(in crate::store) struct State {
    tally: Tally,
    weights: Vec<f32>,
    totals: Vec<f32>,
    support: Support,
}

impl State {
    /// Takes the words of a state that was made for this, and copies those of any other.
    fn with(live: Cow<backend::State>, support: &backend::Support) -> Self {
        let (tally, support) = (Tally::freeze(&live.tally), Support::freeze(support));
        match live {
            Cow::Owned(own) => Self { tally, weights: own.weights, totals: own.extra, support },
            Cow::Borrowed(own) => {
                Self { tally, weights: own.weights.clone(), totals: own.extra.clone(), support }
            }
        }
    }
}

impl Wire for State {
    type Live = backend::State;

    fn freeze(live: &backend::State) -> Self {
        Self::with(Cow::Borrowed(live), live.dictionary.as_deref().unwrap_or(&live.support))
    }

    fn thaw(self) -> backend::State {
        let Self { tally, weights, totals, support } = self;
        backend::State {
            tally: tally.thaw(),
            weights,
            extra: totals,
            support: support.thaw(),
            dictionary: None,
        }
    }
}

/// Stores a shared dictionary once. A state that counts support rows but holds none uses the last preceding state's rows.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::store) struct States(Vec<State>);

impl States {
    /// `whole` gives a state with its words, which `live` may lack.
    fn each<'a>(
        live: &[backend::State],
        whole: impl Fn(usize) -> Cow<'a, backend::State> + Clone,
    ) -> impl ExactSizeIterator<Item = State> + Clone {
        let dictionary = |state: &backend::State| state.dictionary.as_ref().map(Arc::as_ptr);
        live.iter().enumerate().map(move |(at, state)| {
            let is_stored = live[..at].last().and_then(dictionary) == dictionary(state);
            if is_stored { State::with(whole(at), &state.support) } else { State::freeze(state) }
        })
    }
}

impl Wire for States {
    type Live = Vec<backend::State>;

    fn freeze(live: &Self::Live) -> Self {
        Self(Self::each(live, |at| Cow::Borrowed(&live[at])).collect())
    }

    fn thaw(self) -> Self::Live {
        let mut states = Thawed::default();
        self.0.into_iter().for_each(|state| states.push(state));
        states.all
    }
}

/// The states that have been read, and the last of them to hold support rows.
#[derive(Default)]
struct Thawed {
    all: Vec<backend::State>,
    holder: usize,
}

impl Thawed {
    fn push(&mut self, state: State) {
        let at = self.all.len();
        self.all.push(state.thaw());
        if !self.all[at].support.slots.is_empty() {
            self.holder = at;
        } else if self.all[at].tally.support > 0 {
            let backend::State { support, dictionary, .. } = &mut self.all[self.holder];
            let shared = dictionary.get_or_insert_with(|| Arc::new(std::mem::take(support))).clone();
            self.all[at].dictionary = Some(shared);
        }
    }
}

/// A list whose items are converted as they are written, so that a large list is never in memory twice.
struct Each<I>(pub I);

impl<I: ExactSizeIterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Serialises in postcard to the same bytes as a [`Wave`], without copying all the states first.
pub(in crate::store) fn wave(live: &engine::Wave) -> impl Serialize {
    wave_with(live, |at| Cow::Borrowed(&live.states[at]))
}

/// Like [`wave`], where `whole` gives each state with its words.
pub(in crate::store) fn wave_with<'a>(
    live: &engine::Wave,
    whole: impl Fn(usize) -> Cow<'a, backend::State> + Clone,
) -> impl Serialize {
    let histories = live.histories.iter().map(Vec::<Mark>::freeze);
    (
        Vec::<Index>::freeze(&live.streams),
        live.rounds,
        Each(States::each(&live.states, whole)),
        Each(histories),
        Vec::<Tally>::freeze(&live.first_epochs),
    )
}

/// Reads what [`wave_with`] wrote. `visit` gets the wave's streams and rounds with each state and its place, and may take
/// the state's words, so that they are never all in memory.
pub(in crate::store) fn read_wave(
    parts: &mut Parts,
    mut visit: impl FnMut(&engine::Wave, usize, &mut backend::State) -> Result<(), Flaw>,
) -> Result<engine::Wave, Flaw> {
    let (streams, rounds, count) = parts.take::<(Vec<Index>, u32, usize)>()?;
    let (wave, mut states) =
        (engine::Wave { rounds, ..engine::Wave::fresh(&streams.thaw()) }, Thawed::default());
    for at in 0..count {
        states.push(parts.take()?);
        visit(&wave, at, &mut states.all[at])?;
    }
    let (histories, first_epochs) = parts.take::<(Vec<Vec<Mark>>, Vec<Tally>)>()?;
    Ok(engine::Wave {
        states: states.all,
        histories: histories.thaw(),
        first_epochs: first_epochs.thaw(),
        ..wave
    })
}

pub(in crate::store) type Certified = (Index, u64, Vec<Certificate>);

/// Serialises in postcard like a [`Finished`]. Each item is a stream's number, its outcome, and whether to keep its history.
pub(in crate::store) fn finished<'a>(
    outcomes: impl ExactSizeIterator<Item = (usize, &'a engine::Outcome, bool)> + Clone,
    certificates: &'a [checkpoint::Certified],
) -> impl Serialize {
    let freeze = |(stream, outcome, keeps_history): (usize, &engine::Outcome, bool)| {
        let stored = Outcome::freeze(outcome);
        (
            Index::freeze(&stream),
            if keeps_history { stored } else { Outcome { history: Box::default(), ..stored } },
        )
    };
    (Each(outcomes.map(freeze)), Each(certificates.iter().map(Certified::freeze)))
}

#[derive(Serialize, Deserialize)]
pub(in crate::store) enum Purpose {
    Outcome,
    Model,
    Comparator,
}

impl Wire for Purpose {
    type Live = checkpoint::Purpose;

    fn freeze(live: &checkpoint::Purpose) -> Self {
        match live {
            checkpoint::Purpose::Outcome => Self::Outcome,
            checkpoint::Purpose::Model => Self::Model,
            checkpoint::Purpose::Comparator => Self::Comparator,
        }
    }

    fn thaw(self) -> checkpoint::Purpose {
        match self {
            Self::Outcome => checkpoint::Purpose::Outcome,
            Self::Model => checkpoint::Purpose::Model,
            Self::Comparator => checkpoint::Purpose::Comparator,
        }
    }
}

/// A status, nine counts, and the bits of three totals.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::store) struct Tally([u32; 19]);

impl Wire for Tally {
    type Live = learner::Tally;

    fn freeze(live: &learner::Tally) -> Self {
        let status = match live.status() {
            Status::Ok => 0,
            Status::Overflow => 1,
            Status::Underflow => 2,
            Status::MaxSupport => 3,
            Status::Dropped => 4,
        };
        let counts = [status, live.rounds, live.mistakes, live.ties, live.updates, live.kappa_violations];
        let more = [live.positives, live.false_negatives, live.support, live.floor_decisions];
        let totals =
            [live.loss, live.error, live.squared_error].map(|total| [total.span, total.high, total.low]);
        let mut words = counts.into_iter().chain(more).chain(totals.into_iter().flatten().map(f32::to_bits));
        Self(std::array::from_fn(|_| words.next().unwrap_or(0)))
    }

    fn thaw(self) -> learner::Tally {
        let [status, rounds, mistakes, ties, updates, kappa_violations, rest @ ..] = self.0;
        let [positives, false_negatives, support, floor_decisions, totals @ ..] = rest;
        let status = match status {
            0 => Status::Ok,
            2 => Status::Underflow,
            3 => Status::MaxSupport,
            4 => Status::Dropped,
            _ => Status::Overflow,
        };
        let totals = totals.map(f32::from_bits);
        let total = |at: usize| Total { span: totals[at], high: totals[at + 1], low: totals[at + 2] };
        learner::Tally {
            status: status as u32,
            rounds,
            mistakes,
            ties,
            updates,
            kappa_violations,
            positives,
            false_negatives,
            support,
            floor_decisions,
            loss: total(0),
            error: total(3),
            squared_error: total(6),
        }
    }
}
