//! Updates along φ_r − φ_s for a general feature map.
//!
//! Lanes may choose different pairs (r, s). Each distinct pair's difference is formed once, and serves all its lanes.

use super::tile::Tile;
use crate::data::{Entry, Example, Examples, Row, Task};
use crate::learner::Direction;
use crate::learner::task::{Contest, Verdict};
use crate::math::{Lanes, snap};

impl<V: Lanes, const N: usize> Tile<'_, V, N> {
    #[inline(always)]
    pub fn update_candidates<const SCALED: bool>(
        &mut self,
        task: Task,
        data: &Examples,
        example: &Example,
        contests: &[Contest<V>; N],
        verdicts: &[Verdict<V>; N],
    ) {
        let zero = V::splat(self.token, 0.0);
        let rows = data.rows_of(example);
        // Under most rules a lane without loss or mistake does not move, whatever its direction.
        let (mut waiting, always) = ([zero; N], V::uniform(self.token, self.plays_every_round));
        for at in 0..N {
            waiting[at] =
                zero.like(1.0).keep(verdicts[at].loss.is_positive() | verdicts[at].mistake | always);
        }
        let mut directions = [Direction::along(self.token, &Row::default()); N];
        self.difference.clear();
        self.pairs.clear();
        for stream in 0..N * V::LEN {
            let (vector, lane) = (stream / V::LEN, stream % V::LEN);
            if waiting[vector].lane(lane) == 0.0 {
                continue;
            }
            let (r, s) = (contests[vector].r.lane(lane), contests[vector].s.lane(lane));
            let row = subtract(
                data.entries_of(&rows[r as usize]),
                data.entries_of(&rows[s as usize]),
                &mut self.difference,
            );
            self.pairs.push((r, s, row));
            let along = [Direction::along(self.token, &row); N];
            let own =
                if SCALED { self.directions(along, &self.difference[row.start as usize..]) } else { along };
            for at in vector..N {
                let lanes = chose(&contests[at], r, s);
                directions[at] = own[at].or_else(lanes, &directions[at]);
                waiting[at] = waiting[at].keep(!lanes);
            }
        }
        let taus = match SCALED {
            true => self.settle_scaled(task, verdicts, &directions),
            false => self.settle(
                task,
                #[inline(always)]
                |at, _| (verdicts[at], directions[at]),
            ),
        };
        let difference = std::mem::take(&mut self.difference);
        for pair in 0..self.pairs.len() {
            let ((r, s, row), mut steps) = (self.pairs[pair], taus);
            for at in 0..N {
                steps[at] = taus[at].keep(chose(&contests[at], r, s));
            }
            let entries = &difference[row.start as usize..row.end as usize];
            if SCALED {
                self.add_scaled(0, entries, steps, &directions);
            } else {
                self.add(0, &row, entries, steps);
            }
        }
        self.difference = difference;
    }
}

#[inline(always)]
fn chose<V: Lanes>(contest: &Contest<V>, r: f32, s: f32) -> V::Mask {
    contest.r.eq(contest.r.like(r)) & contest.s.eq(contest.s.like(s))
}

/// Appends the sparse row `a − b` to `entries`.
fn subtract(mut a: &[Entry], mut b: &[Entry], entries: &mut Vec<Entry>) -> Row {
    let start = entries.len();
    while let Some((feature, [a, b])) = Entry::next_pair(&mut a, &mut b) {
        let value = snap(a - b);
        if value != 0.0 {
            entries.push(Entry { feature, value });
        }
    }
    Row::measure(start as u32, &entries[start..])
}
