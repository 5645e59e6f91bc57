//! Linear learners, one stream a SIMD lane. `shaders/linear.wgsl` is the twin.
//!
//! Streams on one order see the same row, so weights lie `[output][feature][stream]`: a score or an update is a
//! run of whole vectors, with no gathers and no sums across lanes.

mod batch;
mod candidates;
mod rounds;
mod scattered;
mod tile;
mod weights;

pub(super) use self::batch::LinearBatch;
use self::batch::{FULL, Unit};
use self::tile::Tile;
use super::trace::Observer;
use crate::backend::Job;
use crate::data::Examples;
use crate::error::Result;
use crate::math::Lanes;

/// The most streams that [`trace`] takes at once.
pub(super) fn traced_together<V: Lanes>() -> usize {
    FULL * V::LEN
}

/// Runs streams of one order from their first round, and shows `observe` each round of each.
pub(super) fn trace<V: Lanes>(token: V::Token, job: Job, rounds: u32, observe: &mut Observer) -> Result<()> {
    let mut tile = Tile::<V, FULL>::new(token, job, None)?;
    let (mut block, mut done) = (job.data.empty_like(), 0);
    tile.log = Some(Vec::new());
    while done < rounds {
        block.lay_out(job.data, job.streams[0].order, done..rounds, 1 << 13);
        tile.run(&block, done..done + block.len());
        let tallies = tile.tallies();
        let log = tile.log.get_or_insert_default();
        let mut examples = vec![0; block.examples.len()];
        job.streams[0].order.fill(done, job.data.len(), &mut examples);
        for (stream, tally) in tallies.iter().enumerate() {
            let counted = tally.rounds.saturating_sub(done) as usize;
            for (logged, &example) in log.iter().skip(stream / V::LEN).step_by(FULL).zip(&examples[..counted])
            {
                observe(stream, &logged.lane(stream % V::LEN, example));
            }
        }
        log.clear();
        done += block.len();
    }
    Ok(())
}

/// The scores that one stream's weights give every row, `[row][output]`.
pub(super) fn scores(data: &Examples, weights: &[f32]) -> Vec<f32> {
    let outputs = weights.as_chunks::<1>().0.chunks_exact(data.features);
    let of_row = |row| outputs.clone().flat_map(move |own| weights::score((), own, data.entries_of(row)));
    data.rows.iter().flat_map(of_row).collect()
}
