//! The work that a run has done so far, and how it is saved to checkpoints and restored from them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::shortlist::Shortlist;
use crate::backend::{Function, Job};
use crate::bounds::Certificate;
use crate::engine::{Learnt, Outcome, Pass, Recorder, Wave, stream_of};
use crate::error::{Result, filled};
use crate::experiment::Sweep;
use crate::learner::{Status, Tally};
use crate::results::curves::{MOST_ORDERS, POINTS};
use crate::store::{Checkpoints, Finished, Purpose};

pub(super) struct WorkDone<'k> {
    pub outcomes: Vec<Option<Outcome>>,
    /// Each stream's certificates, with a hash of the options that chose its comparator.
    pub certificates: BTreeMap<usize, (u64, Vec<Certificate>)>,
    checkpoints: Option<&'k mut Checkpoints>,
    /// Waves from a checkpoint that have not been resumed yet.
    pub waves: (Purpose, Vec<Wave>),
    /// Learnt functions, by stream.
    pub functions: BTreeMap<usize, Function>,
    pub shortlist: Shortlist<'k>,
    pub purpose: Purpose,
    /// Whether the current pass stops its streams early, so that their outcomes are marked as dropped.
    pub drops: bool,
    /// Streams restored from a checkpoint. Their device is not recorded, so any failed audit discards them.
    resumed: Vec<usize>,
    unsaved_outcomes: Vec<usize>,
    unsaved_certificates: Vec<usize>,
}

impl<'k> WorkDone<'k> {
    pub fn new(
        sweep: &Sweep,
        shortlist: Shortlist<'k>,
        checkpoints: Option<&'k mut Checkpoints>,
    ) -> Result<Self> {
        Ok(Self {
            outcomes: filled(None, sweep.streams(), "the results")?,
            certificates: BTreeMap::new(),
            checkpoints,
            waves: (Purpose::Outcome, Vec::new()),
            functions: BTreeMap::new(),
            shortlist,
            purpose: Purpose::Outcome,
            drops: false,
            resumed: Vec::new(),
            unsaved_outcomes: Vec::new(),
            unsaved_certificates: Vec::new(),
        })
    }

    /// Takes in stored work. Entries that are invalid for this sweep are skipped, so their streams run again.
    pub fn restore(&mut self, finished: Finished, sorts_scores: bool) {
        for (stream, mut outcome) in finished
            .outcomes
            .into_iter()
            .filter(|(_, outcome)| outcome.tally.is_sound() && outcome.rated().is_sound())
        {
            if !sorts_scores {
                outcome.forget_sorted_figures();
            }
            self.outcomes.get_mut(stream).map(|place| place.insert(outcome));
        }
        let known = finished.certificates.into_iter().filter(|(stream, ..)| *stream < self.outcomes.len());
        self.certificates.extend(known.map(|(stream, key, found)| (stream, (key, found))));
    }

    pub fn note_resumed(&mut self) {
        let under_way = self.waves.1.iter().flat_map(|wave| wave.streams.iter().copied());
        self.resumed = self.finished().chain(under_way).collect();
    }

    fn finished(&self) -> impl Iterator<Item = usize> {
        self.outcomes.iter().enumerate().filter_map(|(stream, outcome)| outcome.is_some().then_some(stream))
    }

    /// Discards everything that may have come from a faulty device, both in memory and in the checkpoints.
    pub fn forget(&mut self, suspects: &[usize]) -> Result<()> {
        for stream in suspects.iter().copied().chain(self.resumed.drain(..)) {
            self.outcomes.get_mut(stream).map(Option::take);
        }
        (self.functions, self.certificates, self.waves, self.unsaved_certificates) = Default::default();
        self.shortlist.clear();
        self.unsaved_outcomes = self.finished().collect();
        self.checkpoints.as_ref().map_or(Ok(()), |checkpoints| checkpoints.discard())?;
        self.checkpoint(&[], Instant::now())
    }

    /// Total rounds of the finished streams, and of the restored streams that have no outcome yet.
    pub fn rounds_done(&self) -> u64 {
        let waves = self.waves.1.iter().filter(|_| self.waves.0 == Purpose::Outcome);
        let under_way = waves.flat_map(|wave| wave.streams.iter().zip(&wave.states));
        let is_new = |stream: usize| self.outcomes.get(stream).is_some_and(Option::is_none);
        let under_way = under_way.filter(|&(&stream, _)| is_new(stream)).map(|(_, state)| &state.tally);
        let finished = self.outcomes.iter().flatten().map(|outcome| &outcome.tally);
        finished.chain(under_way).map(|tally| u64::from(tally.rounds)).sum()
    }

    /// The settings whose stored work has no curves. Rerunning only the best is cheaper than restarting them all.
    pub fn settings_without_curves(&self, sweep: &Sweep) -> BTreeSet<usize> {
        let is_bare = |&stream: &usize| {
            self.outcomes[stream].as_ref().is_some_and(|own| own.tally.running() && own.history.is_empty())
        };
        let first_stop = sweep.rounds_by_fold().into_iter().max().unwrap_or(0).div_ceil(POINTS);
        let waves = self.waves.1.iter().filter(|_| self.waves.0 == Purpose::Outcome);
        let waves =
            waves.filter(|wave| wave.rounds >= first_stop && wave.histories.iter().all(Vec::is_empty));
        let streams =
            self.finished().filter(is_bare).chain(waves.flat_map(|wave| wave.streams.iter().copied()));
        streams
            .filter(|stream| stream % sweep.orders() < MOST_ORDERS)
            .map(|stream| sweep.setting_of(stream))
            .collect()
    }

    /// Takes the stored waves that `pass` can resume, and removes their streams from `streams`, which must be ascending.
    pub fn take_waves(&mut self, sweep: &Sweep, pass: &Pass, streams: &mut Vec<usize>) -> Vec<Wave> {
        let job = Job { data: pass.data, design: &pass.grid.design, streams: &[] };
        let fits = |wave: &mut Wave| {
            let count = wave.streams.len();
            let fits_stream = |at: usize| {
                let (stream, state) = (wave.streams[at], &wave.states[at]);
                streams.binary_search(&stream).is_ok()
                    && state.fits(job, &stream_of(sweep, pass.grid, stream), wave.rounds)
                    && wave.histories[at].len()
                        == pass.stops.partition_point(|&stop| stop <= state.tally.rounds)
            };
            self.waves.0 == self.purpose
                && (1..=sweep.rounds_on(pass.data).min(pass.last)).contains(&wave.rounds)
                && count > 0
                && (wave.states.len(), wave.histories.len()) == (count, count)
                && wave.first_epochs.len()
                    == if pass.records_first_epoch && wave.rounds >= pass.data.len() { count } else { 0 }
                && wave.first_epochs.iter().all(Tally::is_sound)
                && (0..count).all(fits_stream)
        };
        let taken: Vec<_> = self.waves.1.extract_if(.., fits).collect();
        let mut under_way: Vec<_> = taken.iter().flat_map(|wave| &wave.streams).collect();
        under_way.sort_unstable();
        streams.retain(|stream| under_way.binary_search(&stream).is_err());
        taken
    }

    pub fn certify(&mut self, stream: usize, key: u64, certificates: Vec<Certificate>) {
        self.certificates.insert(stream, (key, certificates));
        self.unsaved_certificates.push(stream);
    }
}

impl Recorder for WorkDone<'_> {
    fn finish(&mut self, stream: usize, mut outcome: Outcome, Learnt { function, state }: Learnt) {
        outcome.tally.stop(self.drops, Status::Dropped);
        if !outcome.failed() {
            self.functions.extend(function.map(|function| (stream, function)));
            state.into_iter().for_each(|state| self.shortlist.offer(stream, &outcome, state));
        }
        if self.purpose == Purpose::Outcome {
            self.outcomes[stream] = Some(outcome);
            self.unsaved_outcomes.extend(self.checkpoints.is_some().then_some(stream));
        }
    }

    fn is_checkpoint_due(&self) -> bool {
        self.checkpoints.as_ref().is_some_and(|checkpoints| checkpoints.is_due())
    }

    fn checkpoint(&mut self, waves: &[&Wave], began: Instant) -> Result<()> {
        let Some(checkpoints) = &mut self.checkpoints else { return Ok(()) };
        let (outcomes, streams) = (&self.outcomes, std::mem::take(&mut self.unsaved_outcomes));
        let outcomes =
            Vec::from_iter(streams.into_iter().filter_map(|at| Some((at, outcomes[at].as_ref()?))));
        let certificates = self.unsaved_certificates.drain(..).map(|stream| {
            let (key, found) = self.certificates[&stream].clone();
            (stream, key, found)
        });
        checkpoints.save(&outcomes, &Vec::from_iter(certificates), self.purpose, waves, began)
    }
}
