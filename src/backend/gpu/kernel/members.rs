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
    /// The shader's own.
    pub contest: [u32; 9],
}

impl Member {
    pub fn new(stream: &Stream, tally: Tally) -> Self {
        Self { setting: stream.setting, max_support: stream.maintenance.max_support, tally, ..Self::zeroed() }
    }
}

/// Where each of a member's weights lies in the arena, `[slot][output]`; or with `function` 1, each of its totals.
fn positions(
    job: Job,
    places: &Places,
    member: usize,
    function: usize,
) -> impl Iterator<Item = usize> + use<> {
    let (first, members, outputs) = (places.weights as usize, places.members as usize, job.data.outputs);
    let lanes = outputs * job.design.layout().words_a_weight();
    (0..).flat_map(move |slot: usize| {
        let lane = (slot / CHAINS * members + member) * lanes + function * outputs;
        (lane..lane + outputs).map(move |lane| first + lane * CHAINS + slot % CHAINS)
    })
}

pub(super) fn write(job: Job, places: &Places, member: usize, state: &State, arena: &mut [u32]) {
    for (function, values) in [&state.weights, &state.totals].into_iter().enumerate() {
        values
            .iter()
            .zip(positions(job, places, member, function))
            .for_each(|(value, at)| arena[at] = value.to_bits());
    }
}

/// All but its dictionary.
pub(super) fn read(job: Job, places: &Places, member: usize, tally: Tally, arena: &[u32]) -> State {
    let values = |function: usize| {
        let count = usize::from(function < job.design.layout().functions())
            * tally.support as usize
            * job.data.outputs;
        positions(job, places, member, function).take(count).map(|at| f32::from_bits(arena[at])).collect()
    };
    State { tally, weights: values(0), totals: values(1), ..State::default() }
}
