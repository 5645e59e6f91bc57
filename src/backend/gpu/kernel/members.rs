//! The streams on a dictionary, as `shaders/member.wgsl` keeps them.

use bytemuck::{Pod, Zeroable};

use super::arena::Places;
use crate::backend::{Job, State, Stream};
use crate::learner::{CHAINS, Setting, Tally};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::backend::gpu) struct Member {
    pub setting: Setting,
    pub max_support: u32,
    pub tally: Tally,
    /// Only the shader uses this field.
    pub contest: [u32; 9],
}

impl Member {
    pub fn new(stream: &Stream, tally: Tally) -> Self {
        Self { setting: stream.setting, max_support: stream.maintenance.max_support, tally, ..Self::zeroed() }
    }
}

/// The arena positions of the words of a member's [`State`], given its `rows`: the weights, and then `extra`.
///
/// An off-diagonal entry of a full Σ has two mirrored positions. Any other word repeats its one position.
fn positions(
    job: Job,
    places: &Places,
    member: usize,
    rows: usize,
) -> impl Iterator<Item = [usize; 2]> + use<> {
    let [weights, blocks, members] = [places.weights, places.totals, places.members].map(|at| at as usize);
    let (outputs, words) = (job.data.outputs, job.design.layout().words_per_weight());
    let lanes = move |word: usize| {
        (0..rows).flat_map(move |slot| {
            let lane = ((slot / CHAINS * members + member) * words + word) * outputs;
            (lane..lane + outputs).map(move |lane| [weights + lane * CHAINS + slot % CHAINS; 2])
        })
    };
    let entry = move |row: usize, column: usize| {
        let shell = row.max(column) / CHAINS;
        let block = shell * shell + shell - row / CHAINS + column / CHAINS;
        blocks + ((block * members + member) * CHAINS + row % CHAINS) * CHAINS + column % CHAINS
    };
    let below = (0..rows).flat_map(move |row| (0..row).map(move |at| [entry(row, at), entry(at, row)]));
    (0..words).flat_map(lanes).chain(below.take(job.design.layout().covariances(rows)))
}

pub(super) fn write(job: Job, places: &Places, member: usize, state: &State, arena: &mut [u32]) {
    let all = positions(job, places, member, state.tally.support as usize);
    for (value, [at, mirrored]) in state.weights.iter().chain(&state.extra).zip(all) {
        (arena[at], arena[mirrored]) = (value.to_bits(), value.to_bits());
    }
}

/// Reads a member's state, without its dictionary.
pub(super) fn read(job: Job, places: &Places, member: usize, tally: Tally, arena: &[u32]) -> State {
    let rows = tally.support as usize;
    let mut values = positions(job, places, member, rows).map(|[at, _]| f32::from_bits(arena[at]));
    let weights = values.by_ref().take(rows * job.data.outputs).collect();
    State { tally, weights, extra: values.collect(), ..State::default() }
}
