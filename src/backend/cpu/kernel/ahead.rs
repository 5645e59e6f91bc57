//! The next blocks of an order, which spare threads prepare together.

use std::ops::Range;

use rayon::prelude::*;

use super::sheet::Sheet;
use crate::backend::{Job, Stream, Support};
use crate::math::Lanes;

/// Number of SIMD vectors of rounds in a block, `N` in the code. A wide block amortises fetching a row better, but
/// has more to score again whenever an old coefficient changes.
pub(super) const NARROW: usize = 4;
pub(super) const WIDE: usize = 8;

/// Blocks that each thread prepares before they are scanned.
const BLOCKS_AHEAD: usize = 2;
/// Multiply-adds per round below which spreading a stream over threads costs more than it saves.
const LEAST_SPREAD_WORK: usize = 20_000;

pub(super) struct Ahead<'a, V: Lanes, const N: usize> {
    token: V::Token,
    job: Job<'a>,
    /// The most rounds in a block, and the threads that may work on one support set.
    block: usize,
    threads: usize,
    sheets: Vec<Sheet<'a, V, N>>,
}

impl<'a, V: Lanes, const N: usize> Ahead<'a, V, N> {
    pub fn new(token: V::Token, job: Job<'a>, block: usize, threads: usize) -> Self {
        Self { token, job, block: block.min(N * V::LEN), threads, sheets: Vec::new() }
    }

    /// Takes one or more blocks off the front of `rounds`, and computes their sheets against a support set.
    pub fn prepare(
        &mut self,
        stream: &Stream,
        support: &Support,
        rounds: &mut Range<u32>,
    ) -> &mut [Sheet<'a, V, N>] {
        let (block, work) = (self.block, support.factor.len() + 32 * support.slots.len());
        let spreads = self.threads > 1 && work >= LEAST_SPREAD_WORK && stream.maintenance.replaces == 0;
        let count = rounds.len().div_ceil(block).min(if spreads { self.threads * BLOCKS_AHEAD } else { 1 });
        while self.sheets.len() < count {
            self.sheets.push(Sheet::new(self.token, self.job));
        }
        let open = |(at, sheet): (usize, &mut Sheet<V, N>)| {
            let start = rounds.start + (at * block) as u32;
            sheet.open(stream, start..rounds.end.min(start + block as u32));
            sheet.catch_up(support, 0);
        };
        if spreads {
            self.sheets[..count].par_iter_mut().enumerate().for_each(open);
        } else {
            open((0, &mut self.sheets[0]));
        }
        rounds.start = rounds.end.min(rounds.start + (count * block) as u32);
        &mut self.sheets[..count]
    }
}
