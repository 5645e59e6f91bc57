//! Streams on a dictionary play a block: linear learners on its dense lines. `shaders/member.wgsl` is the twin.
//!
//! For scores and updates the SIMD lanes run along a line. For choosing the step, each lane is one stream.

use std::array::{from_fn, from_mut, from_ref};
use std::ops::Range;

use bytemuck::cast_slice;

use super::line::{Join, Run, add_and_dots, dots, least, may_snap};
use super::member::Member;
use super::scaled::Move;
use crate::backend::cpu::logged::Logged;
use crate::backend::{Job, Observer, Round, Stretch};
use crate::data::Task;
use crate::error::Result;
use crate::learner::confidence::{Spread, beta};
use crate::learner::task::Verdict;
use crate::learner::{
    CHAINS, Change, Direction, Geometry, Kernel, Placement, RoundInputs, Setting, Streams, Tally, decide,
    task,
};
use crate::math::{LEAST_COEFFICIENT, Lanes, MOST_LANES, SPAN, snap_at};

/// Streams that are scored together.
pub(super) const QUAD: usize = 4;
/// Limit on a tile's weights, so that they stay in the first-level cache.
const TILE_BYTES: usize = 28 << 10;

/// What the dictionary computed for one round.
pub(super) struct Turn {
    pub example: u32,
    pub row: Geometry,
    pub placement: Placement,
    /// The size of the dictionary before the round.
    pub rows: u32,
    /// The range of the block's `coordinates` that holds this round's carried coordinates.
    pub runs: Range<usize>,
}

#[derive(Default)]
pub(super) struct Block {
    /// Number of rounds before this block.
    pub done: u32,
    pub turns: Vec<Turn>,
    pub coordinates: Vec<Run>,
    /// For a rule with state: the true coordinates, laid out as the carried ones are.
    true_coordinates: Vec<Run>,
    /// For any other rule: the [`least`] carried coordinate of each turn.
    least: Vec<f32>,
}

impl Block {
    pub fn restart(&mut self, done: u32) {
        self.done = done;
        self.turns.clear();
        self.coordinates.clear();
    }

    /// A long block spreads the cost of starting a tile, but every tile must find it in the second-level cache.
    pub fn has_room(&self) -> bool {
        self.turns.len() < 128 && size_of_val(&self.coordinates[..]) < 1 << 19
    }

    /// Works out what every stream's update would otherwise work out for itself.
    pub fn prepare<V: Lanes>(&mut self, token: V::Token, job: Job, kernel: &Kernel) {
        self.least.clear();
        V::vectorize(
            token,
            #[inline(always)]
            || {
                if job.design.rule.state().words() == 0 {
                    for turn in &self.turns {
                        self.least.push(least::<V>(token, &self.coordinates[turn.runs.clone()]));
                    }
                    return;
                }
                self.true_coordinates.clone_from(&self.coordinates);
                for run in &mut self.true_coordinates {
                    for first in (0..CHAINS).step_by(V::LEN) {
                        run.set(first, kernel.plain(run.get::<V>(token, first)));
                    }
                }
            },
        );
    }

    pub fn play<V: Lanes>(
        &self,
        token: V::Token,
        job: Job,
        members: &mut [Member],
        observe: Option<&Observer>,
    ) -> Result<()> {
        let runs = self.turns.last().map_or(0, |turn| turn.runs.len());
        let quad_bytes = QUAD * members[0].lines.len() * runs * size_of::<Run>();
        let tiles = members.chunks_mut((QUAD * (TILE_BYTES / quad_bytes.max(1)).max(1)).min(V::LEN));
        for tile in tiles.filter(|tile| tile.iter().any(|member| member.tally.running())) {
            tile.iter_mut().try_for_each(|member| member.lengthen(job, runs))?;
            let mut logs = vec![Vec::new(); if observe.is_some() { tile.len() } else { 0 }];
            self.play_tile::<V>(token, job, tile, &mut logs);
            for (member, rounds) in tile.iter().zip(&logs) {
                let coordinates = &|column: usize| {
                    let Turn { rows, placement, runs, .. } = &self.turns[column];
                    let line: &[f32] = cast_slice(&self.coordinates[runs.clone()]);
                    let held = &line[..*rows as usize + usize::from(placement.joins)];
                    held.iter().map(|&carried| member.stream.kernel.plain(carried)).collect()
                };
                observe.inspect(|observe| {
                    observe(member.index, Stretch { done: self.done, rounds, coordinates })
                });
            }
        }
        Ok(())
    }

    /// Plays the block for a tile of streams, at most one for each SIMD lane.
    fn play_tile<V: Lanes>(&self, token: V::Token, job: Job, tile: &mut [Member], logs: &mut [Vec<Round>]) {
        let (Job { data, design, .. }, zero, first) = (job, V::splat(token, 0.0), tile[0].stream);
        let member = |lane: usize| &tile[lane.min(tile.len() - 1)];
        let unweighted = Setting::<V>::gather(token, |lane| member(lane).stream.setting);
        let max_support = V::from_fn(token, |lane| member(lane).stream.maintenance.max_support as f32);
        let (mut setting, mut tally) = (unweighted, Tally::<V>::gather(token, |lane| member(lane).tally));
        let (mut scores, mut formula_values) =
            (vec![zero; data.outputs], vec![[zero]; design.formula_length()]);
        let (unit, state) = (first.kernel.unit(), design.rule.state());
        let may_fuse = data.problem.has_one_score() && design.layout().words_per_weight() == 1;
        let mut is_scored = false;
        V::vectorize(
            token,
            #[inline(always)]
            || {
                for ((column, turn), round) in self.turns.iter().enumerate().zip(self.done + 1..) {
                    let (z, example) =
                        (&self.coordinates[turn.runs.clone()], &data.examples[turn.example as usize]);
                    for (output, f) in scores.iter_mut().enumerate() {
                        let carried = if is_scored { *f } else { score::<V>(token, tile, output, z) };
                        *f = snap_at(carried, LEAST_COEFFICIENT) * zero.like(unit);
                    }
                    let true_z = self.true_coordinates.get(turn.runs.clone()).unwrap_or_default();
                    if design.is_weighted {
                        setting =
                            unweighted.weighted(design.rule, zero.like(example.y), zero.like(example.weight));
                    }
                    let (y, f, setting) = (zero.like(example.y), scores[0], &setting);
                    let (verdict, f, contest) = match data.problem.task {
                        Task::Binary => (task::binary(f, y), f, None),
                        Task::Regression => (task::regression(f, y, setting.theta), f, None),
                        task => {
                            let ([contest], [verdict]) = task::contest(
                                task,
                                data,
                                example,
                                from_ref(setting),
                                #[inline(always)]
                                |option| [scores[option]],
                            );
                            (verdict, contest.f_r, Some((contest.r, contest.s, !contest.r.eq(contest.s))))
                        }
                    };
                    let (verdict, mut spread) = (verdict.under(design.rule), None);
                    if state.has_variances() {
                        spread = Some(measure(job, tile, true_z, &verdict, contest, !logs.is_empty()));
                    }
                    let &Turn { row, placement, rows, .. } = turn;
                    let classes_differ = contest.map(|(.., differ)| differ);
                    let seen = RoundInputs {
                        round,
                        row,
                        placement,
                        rows,
                        verdict: &verdict,
                        f,
                        classes_differ,
                        spread,
                    };
                    let streams = Streams {
                        setting,
                        max_support,
                        tally: &mut tally,
                        formula_values: &mut formula_values,
                    };
                    let Change { step: steps, q } = decide(design, &first.maintenance, streams, &seen);
                    let betas =
                        if state.has_variances() { beta(design.rule, setting, steps.abs(), q) } else { zero };
                    let next =
                        self.turns.get(column + 1).filter(|next| may_fuse && next.runs.len() == z.len());
                    is_scored = next.is_some();
                    if let Some(next) = next {
                        let lines = [z, &self.coordinates[next.runs.clone()]];
                        scores[0] = add_and_score(tile, steps * zero.like(unit), lines, self.least[column]);
                    }
                    for (lane, member) in tile.iter_mut().enumerate().take(if is_scored { 0 } else { V::LEN })
                    {
                        match (steps.lane(lane), &contest) {
                            (0.0, _) => {}
                            (step, _) if state.words() > 0 => {
                                let (outputs, count) = outputs_of(&contest, lane);
                                for (output, step) in outputs.into_iter().zip([step, -step]).take(count) {
                                    member.add_scaled::<V>(
                                        token,
                                        job,
                                        true_z,
                                        Move { round, output, step, beta: betas.lane(lane) },
                                    );
                                }
                            }
                            (step, None) => member.add::<V>(token, job, round, z, 0, step),
                            (step, Some((r, s, _))) => {
                                member.add::<V>(token, job, round, z, r.lane(lane) as usize, step);
                                member.add::<V>(token, job, round, z, s.lane(lane) as usize, -step);
                            }
                        }
                    }
                    if let Some((r, s, _)) = contest.filter(|_| design.counts_predictions()) {
                        count_predictions(
                            tile,
                            V::select(verdict.mistake, s + s + zero.like(1.0), r + r),
                            &tally,
                        );
                    }
                    if round.is_multiple_of(SPAN) {
                        tally.fold(data.problem.task, job.design.has_log_loss);
                    }
                    for (lane, log) in logs.iter_mut().enumerate() {
                        if V::count_lane(&tally.status, lane) == 0 {
                            log.push(
                                Logged::new(&verdict, steps, q, zero.like(row.delta), setting.weight)
                                    .lane(lane, turn.example),
                            );
                        }
                    }
                }
            },
        );
        tile.iter_mut().enumerate().for_each(|(lane, member)| member.tally = tally.lane(lane));
    }
}

/// Adds one to each running stream's counter at `places`. The counters are the first words after the weights.
#[inline(always)]
fn count_predictions<V: Lanes>(tile: &mut [Member], places: V, tally: &Tally<V>) {
    for (lane, member) in tile.iter_mut().enumerate() {
        let (place, outputs) = (places.lane(lane) as usize, member.lines.len() / 2);
        member.lines[outputs + place % outputs][0].0[place / outputs] +=
            f32::from(V::count_lane(&tally.status, lane) == 0);
    }
}

/// The class to raise (r), the class to lower (s), and whether they differ.
type Pair<V> = (V, V, <V as Lanes>::Mask);

/// The outputs that a stream's step changes, and their count.
#[inline(always)]
fn outputs_of<V: Lanes>(contest: &Option<Pair<V>>, lane: usize) -> ([usize; 2], usize) {
    match contest {
        Some((r, s, _)) => ([r.lane(lane) as usize, s.lane(lane) as usize], 2),
        None => ([0; 2], 1),
    }
}

/// The direction Σv of each stream that may step, or of all if they are observed.
#[inline(always)]
fn measure<V: Lanes>(
    job: Job,
    tile: &mut [Member],
    z: &[Run],
    verdict: &Verdict<V>,
    contest: Option<Pair<V>>,
    is_observed: bool,
) -> Direction<V> {
    let token = verdict.loss.token();
    let always = is_observed || job.design.rule.entry().moves_without_loss;
    let (mut variances, mut largest) = ([0.0; MOST_LANES], [0.0; MOST_LANES]);
    for (quad, members) in tile.chunks_mut(QUAD).enumerate() {
        let [mut chains, mut peaks] = [[Run::default(); QUAD]; 2];
        for (at, member) in members.iter_mut().enumerate() {
            let lane = quad * QUAD + at;
            if member.tally.running() && (always || verdict.loss.lane(lane) > 0.0) {
                let (outputs, count) = outputs_of(&contest, lane);
                [chains[at], peaks[at]] = member.measure::<V>(token, job, &outputs[..count], z);
            }
        }
        variances.as_chunks_mut().0[quad] = Join::Sum.reduce::<V, QUAD>(token, &chains);
        largest.as_chunks_mut().0[quad] = Join::Largest.reduce::<V, QUAD>(token, &peaks);
    }
    let all = Spread { variance: V::load(token, &variances), largest: V::load(token, &largest) };
    all.direction(contest.map_or(V::uniform(token, true), |(.., differ)| differ))
}

/// The carried score of each stream. Lanes past the tile get 0.
#[inline(always)]
fn score<V: Lanes>(token: V::Token, tile: &[Member], output: usize, z: &[Run]) -> V {
    let (mut scores, (quads, rest)) = ([0.0; MOST_LANES], tile.as_chunks::<QUAD>());
    for (scores, quad) in scores.as_chunks_mut().0.iter_mut().zip(quads) {
        *scores = score_group::<V, QUAD>(token, quad, output, z);
    }
    for (score, member) in scores[QUAD * quads.len()..].iter_mut().zip(rest) {
        [*score] = score_group::<V, 1>(token, from_ref(member), output, z);
    }
    V::load(token, &scores)
}

#[inline(always)]
fn score_group<V: Lanes, const G: usize>(
    token: V::Token,
    members: &[Member; G],
    output: usize,
    z: &[Run],
) -> [f32; G] {
    let mut weights = [z; G];
    for at in 0..G {
        weights[at] = &members[at].lines[output];
    }
    dots::<V, G>(token, weights, z)
}

/// Adds each stream's step along `z`, and returns its carried score of `next`. `least` is that of `z`.
#[inline(always)]
fn add_and_score<V: Lanes>(tile: &mut [Member], steps: V, lines: [&[Run]; 2], least: f32) -> V {
    #[inline(always)]
    fn of_group<V: Lanes, const G: usize>(
        token: V::Token,
        members: &mut [Member; G],
        steps: [f32; G],
        lines: [&[Run]; 2],
        snaps: bool,
    ) -> [f32; G] {
        if steps == [0.0; G] {
            return score_group::<V, G>(token, members, 0, lines[1]);
        }
        let mut weights: [&mut [Run]; G] = from_fn(|_| Default::default());
        for (at, member) in members.iter_mut().enumerate() {
            weights[at] = &mut member.lines[0];
        }
        match snaps {
            true => add_and_dots::<V, G, true>(token, weights, steps, lines),
            false => add_and_dots::<V, G, false>(token, weights, steps, lines),
        }
    }
    let (token, snaps) = (steps.token(), may_snap(steps, least));
    let ([mut all_steps, mut scores], (quads, rest)) = ([[0.0; MOST_LANES]; 2], tile.as_chunks_mut::<QUAD>());
    steps.store(&mut all_steps);
    for (at, quad) in quads.iter_mut().enumerate() {
        scores.as_chunks_mut().0[at] =
            of_group::<V, QUAD>(token, quad, all_steps.as_chunks().0[at], lines, snaps);
    }
    for (member, at) in rest.iter_mut().zip(QUAD * quads.len()..) {
        [scores[at]] = of_group::<V, 1>(token, from_mut(member), [all_steps[at]], lines, snaps);
    }
    V::load(token, &scores)
}
