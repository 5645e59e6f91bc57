//! The shaders that a block of a kernel learner goes through, and how much one dispatch of each may do.

use std::cmp::Reverse;

use crate::backend::Job;
use crate::backend::gpu::bindings::Request;
use crate::backend::gpu::shader::Shader;
use crate::backend::gpu::sizes::{COLUMNS, MOST_WORKGROUPS, TILE_ROWS, WORKGROUP};
use crate::backend::gpu::{Gpu, Outlook};
use crate::error::Result;
use crate::learner::{CHAINS, Design, Representation, Rule};

const MOST_FUEL: u32 = 1 << 15;
/// The loop iterations of all the threads of one wide dispatch on a small card, for each unit of fuel.
const STEPS: u64 = 1 << 15;
/// A term of a matrix product takes about this many times fewer instructions than an entry of two merged rows.
const PRODUCT_GAIN: usize = 8;

/// All that a kernel learner's pipelines are fitted to, beside its design.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct KernelFit {
    /// The tile is a matrix product.
    is_dense: bool,
    discards: bool,
}

impl KernelFit {
    pub fn new(&Outlook { data, discards, .. }: &Outlook) -> Self {
        Self { is_dense: data.features * data.rows.len() <= PRODUCT_GAIN * 2 * data.entries.len(), discards }
    }
}

pub(super) struct Stages {
    tile: wgpu::ComputePipeline,
    /// These have one workgroup for each support set.
    later: Vec<wgpu::ComputePipeline>,
    member: Option<wgpu::ComputePipeline>,
    /// All but the streams and the round to reach.
    pub request: Request,
    /// The most workgroups in a dispatch of the tile.
    pub tile_ration: usize,
    steps: u64,
}

impl Stages {
    pub fn new(gpu: &Gpu, Job { data, design, .. }: Job, fit: KernelFit) -> Result<Self> {
        let (fuel, features) = (gpu.most_fuel.min(MOST_FUEL), data.features as u32);
        let mut lengths: Vec<_> = data.rows.iter().map(|row| row.end - row.start).collect();
        let widest = lengths.iter().copied().max().unwrap_or(0);
        let request = Request {
            fuel,
            slots: features,
            block: gpu.tuning.block.unwrap_or(COLUMNS).clamp(1, COLUMNS) as u32,
            parts: if 2 * widest <= fuel { 1 } else { features.div_ceil(fuel) },
            part_features: fuel,
            rule: design.rule as u32,
            ..Request::on(data)
        };
        // A product cannot pause. It clears, fills and reads each feature, in two loops where threads diverge.
        let is_product = fit.is_dense && features <= fuel / 4;
        let is_simple =
            matches!(design.rule, Rule::General | Rule::Pa1 | Rule::Pa2 | Rule::Perceptron | Rule::Evaluate);
        let compiled = Design { rule: if is_simple { Rule::Pa } else { design.rule }, ..design.clone() };
        // Admitting hands out turns, whose cost depends on the rule's scales alone.
        let costed = if design.rule.scales().has_variances() { design.rule } else { Rule::Pa };
        let admit = Shader::Admit(Design::plain(design.problem, costed, Representation::Dictionary));
        let (last, member) = match design.representation.is_shared() {
            true => (admit, Some(gpu.pipeline(&Shader::Member(compiled))?)),
            false => (Shader::Scan(compiled, fit.discards && design.rule != Rule::Evaluate), None),
        };
        let later = design.representation.projects().then_some(Shader::Solve).into_iter().chain([last]);
        // A card's memory is the only sign of its size.
        let size = gpu.memory.filter(|_| gpu.is_discrete).map_or(1, |bytes| (bytes >> 32).clamp(1, 16));
        let steps = size * u64::from(gpu.tuning.fuel.unwrap_or(MOST_FUEL).min(MOST_FUEL)) * STEPS;
        Ok(Self {
            tile: gpu.pipeline(if is_product { &Shader::Slab } else { &Shader::Tile })?,
            later: later.map(|shader| gpu.pipeline(&shader)).collect::<Result<_>>()?,
            member,
            request,
            tile_ration: ((steps / tile_steps(&mut lengths, fuel)) as usize).clamp(1, MOST_WORKGROUPS),
            steps,
        })
    }

    /// The iterations of each thread, where so many streams are on dictionaries.
    pub fn member_ration(&self, members: usize) -> u32 {
        (self.steps / (CHAINS * members.max(1)) as u64).min(self.request.fuel.into()) as u32
    }

    /// Each pipeline and its workgroups, for so many support sets, workgroups in a band of the tile and streams on one.
    pub fn dispatches(&self, [groups, band, members]: [u32; 3]) -> Vec<(&wgpu::ComputePipeline, [u32; 3])> {
        let later = self.later.iter().map(|stage| (stage, [groups, 1, 1]));
        let member = self
            .member
            .iter()
            .map(|stage| (stage, [members.div_ceil((WORKGROUP / CHAINS) as u32), groups, 1]));
        [(&self.tile, [band, groups, 1])].into_iter().chain(later).chain(member).collect()
    }
}

/// What one workgroup of the tile takes, for rows of these `lengths`.
fn tile_steps(lengths: &mut [u32], fuel: u32) -> u64 {
    if lengths.len() > TILE_ROWS {
        lengths.select_nth_unstable_by_key(TILE_ROWS, |&length| Reverse(length));
    }
    // A workgroup meets many rows, so one long row does not set its cost. Each pair also costs a kernel function.
    let longest = &lengths[..lengths.len().min(TILE_ROWS)];
    let length = longest.iter().map(|&length| length as usize).sum::<usize>() / longest.len().max(1);
    (TILE_ROWS * COLUMNS * ((2 * length).min(fuel as usize) + 16)) as u64
}
