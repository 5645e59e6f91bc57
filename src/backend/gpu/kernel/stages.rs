//! The shaders that a block of a kernel learner goes through, and how much one dispatch of each may do.

use std::cmp::Reverse;

use super::arena::{Places, lanes};
use crate::backend::Job;
use crate::backend::gpu::bindings::Request;
use crate::backend::gpu::constants::{COLUMNS, DICTIONARY_STRIPS, MOST_WORKGROUPS, STRIPE, TILE_ROWS};
use crate::backend::gpu::layout::MemberLayout;
use crate::backend::gpu::pipelines::Pipeline;
use crate::backend::gpu::shader::Shader;
use crate::backend::gpu::{Gpu, PassInfo};
use crate::error::Result;
use crate::learner::{CHAINS, Design, Representation, Rule};

const MOST_FUEL: u32 = 1 << 15;
/// The loop iterations of all the threads of one wide dispatch on a small card, for each unit of fuel.
const STEPS: u64 = 1 << 15;
/// A term of a matrix product takes about this many times fewer instructions than an entry of two merged rows.
const PRODUCT_GAIN: usize = 8;
/// Drawing an entry of a frequency takes about this many times more instructions than an entry of two merged rows.
const DRAW_COST: u32 = 8;
/// Twelve streams of a dictionary. At 48 KiB each, four such workgroups fill both the memory and the registers of one of an
/// H100's multiprocessors.
const MEMBER_THREADS: usize = 192;
const MOST_WORKGROUP_BYTES: usize = 1 << 16;
/// The most workgroup memory that `shaders/member.wgsl` uses beside its cache: for each thread, and for the workgroup.
const MEMBER_THREAD_BYTES: usize = 10;
const MEMBER_BYTES: usize = 256;

/// Everything that a kernel learner's pipelines are specialised for, apart from its design.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct KernelFit {
    /// The tile is a matrix product.
    is_dense: bool,
    discards: bool,
    /// The layout for members of dictionaries that fit in workgroup memory, if any do.
    cached: Option<MemberLayout>,
    /// Some dictionary may outgrow workgroup memory.
    may_spill: bool,
}

impl KernelFit {
    pub fn new(gpu: &Gpu, &PassInfo { data, design, discards, .. }: &PassInfo) -> Self {
        let is_dense = data.features * data.rows.len() <= PRODUCT_GAIN * 2 * data.entries.len();
        let lanes = lanes(Job { data, design, streams: &[] });
        let caches = design.representation.is_shared() && !design.rule.state().has_covariances();
        let cached = Some(cached_layout(gpu)).filter(|layout| caches && layout.most_rows(lanes) > 0);
        // No row joins a dictionary twice.
        let most_rows =
            if design.representation.is_random() { usize::MAX } else { data.rows.len() + COLUMNS };
        let may_spill = cached.is_some_and(|layout| layout.most_rows(lanes) < most_rows);
        Self { is_dense, discards, cached, may_spill }
    }

    /// The fit that treats every dictionary as too large for workgroup memory, if this one may meet such a dictionary.
    pub(in crate::backend::gpu) fn spilled(self) -> Option<Self> {
        self.may_spill.then_some(Self { cached: None, may_spill: false, ..self })
    }
}

fn cached_layout(gpu: &Gpu) -> MemberLayout {
    let limits = gpu.device.limits();
    let most_threads = limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    let wanted = gpu.tuning.workgroup.map_or(MEMBER_THREADS, usize::from);
    // The threads that choose the steps, one for each stream, must all fit in the first warp.
    let threads = wanted.min(most_threads as usize).clamp(MemberLayout::UNCACHED.threads, 32 * CHAINS)
        / CHAINS
        * CHAINS;
    let bytes = MOST_WORKGROUP_BYTES.min(limits.max_compute_workgroup_storage_size as usize);
    let stripes = (bytes - MEMBER_BYTES - threads * MEMBER_THREAD_BYTES) / (STRIPE * size_of::<f32>());
    MemberLayout { threads, stripes: stripes.min(gpu.tuning.cached_stripes.unwrap_or(usize::MAX)) }
}

pub(super) struct Stages<'a> {
    gpu: &'a Gpu,
    tile: Pipeline,
    /// A projection's solve, and then the scan or admit stage, each with its number of workgroups for a support set.
    later: Vec<(Pipeline, usize)>,
    /// The design that a dictionary's members are compiled for, and their number of words for each row.
    member: Option<(Design, usize)>,
    cached: Option<MemberLayout>,
    /// Number of rows in the largest dictionary whose streams fit in workgroup memory.
    pub cached_rows: usize,
    /// A template for requests. The batch fills in `streams`, `until` and `bands`.
    pub request: Request,
    /// The most workgroups in a dispatch of the tile.
    pub tile_ration: usize,
    steps: u64,
}

impl<'a> Stages<'a> {
    pub fn new(gpu: &'a Gpu, job @ Job { data, design, .. }: Job, fit: KernelFit) -> Result<Self> {
        let (fuel, features) = (gpu.most_fuel.min(MOST_FUEL), data.features as u32);
        let mut lengths: Vec<_> = data.rows.iter().map(|row| row.end - row.start).collect();
        let widest = lengths.iter().copied().max().unwrap_or(0);
        let is_random = design.representation.is_random();
        // Random features take a row in parts of so many entries, and other tiles in parts of so many features.
        let part_features = if is_random { fuel.div_ceil(DRAW_COST) } else { fuel };
        let parts = match is_random {
            true => widest.div_ceil(part_features).max(1),
            false if 2 * widest <= fuel => 1,
            false => features.div_ceil(fuel),
        };
        let request = Request {
            fuel,
            slots: features,
            block: gpu.tuning.block.unwrap_or(COLUMNS).clamp(1, COLUMNS) as u32,
            parts,
            part_features,
            rule: design.rule as u32,
            ..Request::on(data)
        };
        // A product cannot pause. It clears, fills and reads each feature, in two loops where threads diverge.
        let is_product = fit.is_dense && features <= fuel / 4;
        let is_simple = matches!(design.rule, Rule::General | Rule::Pa1 | Rule::Pa2 | Rule::Perceptron)
            || (design.rule == Rule::Evaluate && !is_random);
        let compiled = Design { rule: if is_simple { Rule::Pa } else { design.rule }, ..design.clone() };
        // The admit stage rations the members' rounds, whose cost depends only on the state that the rule keeps.
        let costed = if design.rule.state().has_variances() { design.rule } else { Rule::Pa };
        let shared = if is_random { design.representation } else { Representation::Dictionary };
        let admit = Shader::Admit(Design::plain(design.problem, costed, shared));
        let is_shared = design.representation.is_shared();
        let cached = fit.cached.filter(|_| is_shared);
        let solve = (Shader::Solve(is_shared), if is_shared { DICTIONARY_STRIPS } else { 1 });
        let scan = Shader::Scan(compiled.clone(), fit.discards && design.rule != Rule::Evaluate);
        let solve = design.representation.projects().then_some(solve);
        let later = Vec::from_iter(solve.into_iter().chain([(if is_shared { admit } else { scan }, 1)]));
        let (tile, tile_cost) = match is_random {
            true => (Shader::Frequencies, DRAW_COST.into()),
            false => (if is_product { Shader::Slab } else { Shader::Tile }, 1),
        };
        let member =
            is_shared.then(|| Shader::Member(compiled.clone(), cached.unwrap_or(MemberLayout::UNCACHED)));
        gpu.compile_together(later.iter().map(|(shader, _)| shader).chain([&tile]).chain(&member))?;
        // A card's memory is the only sign of its size.
        let size = gpu.memory.filter(|_| gpu.is_discrete).map_or(1, |bytes| (bytes >> 32).clamp(1, 16));
        let steps = size * u64::from(gpu.tuning.fuel.unwrap_or(MOST_FUEL).min(MOST_FUEL)) * STEPS;
        Ok(Self {
            gpu,
            tile: gpu.pipeline(&tile)?,
            later: later
                .iter()
                .map(|(shader, count)| Ok((gpu.pipeline(shader)?, *count)))
                .collect::<Result<_>>()?,
            member: is_shared.then(|| (compiled, lanes(job))),
            cached,
            cached_rows: cached.map_or(0, |layout| layout.most_rows(lanes(job))),
            request,
            tile_ration: ((steps / tile_cost / tile_steps(&mut lengths, fuel)) as usize)
                .clamp(1, MOST_WORKGROUPS),
            steps,
        })
    }

    /// Loop iterations allowed for each thread, given the number of dictionary `members`. Cached iterations cost less.
    pub fn member_ration(&self, members: usize, is_cached: bool) -> u32 {
        let steps = self.steps * if is_cached { 2 } else { 1 };
        (steps / (CHAINS * members.max(1)) as u64).min(self.request.fuel.into()) as u32
    }

    /// Each pipeline and its workgroup counts, for support sets with these `places` and `band` tile workgroups each.
    pub fn dispatches(&self, places: &[Places], band: usize) -> Result<Vec<(Pipeline, [u32; 3])>> {
        let sets = places.len();
        let mut all = vec![(self.tile.clone(), [band, sets, 1])];
        all.extend(self.later.iter().map(|(pipeline, count)| (pipeline.clone(), [sets, *count, 1])));
        if let Some((design, lanes)) = &self.member {
            for layout in self.cached.into_iter().chain([MemberLayout::UNCACHED]) {
                let own =
                    places.iter().filter(|own| (own.is_cached != 0) == (layout != MemberLayout::UNCACHED));
                // The workgroups that a dictionary needs at full capacity. Until then, the last ones have no streams.
                let needed = |own: &Places| {
                    (own.members as usize).div_ceil(layout.seats(own.capacity as usize, *lanes))
                };
                if let Some(most) = own.map(needed).max() {
                    all.push((self.gpu.pipeline(&Shader::Member(design.clone(), layout))?, [most, sets, 1]));
                }
            }
        }
        Ok(all.into_iter().map(|(pipeline, counts)| (pipeline, counts.map(|count| count as u32))).collect())
    }
}

/// The steps that one workgroup of the tile takes, for rows of these `lengths`.
fn tile_steps(lengths: &mut [u32], fuel: u32) -> u64 {
    if lengths.len() > TILE_ROWS {
        lengths.select_nth_unstable_by_key(TILE_ROWS, |&length| Reverse(length));
    }
    // A workgroup meets many rows, so one long row does not set its cost. Each pair also costs a kernel function.
    let longest = &lengths[..lengths.len().min(TILE_ROWS)];
    let length = longest.iter().map(|&length| length as usize).sum::<usize>() / longest.len().max(1);
    (TILE_ROWS * COLUMNS * ((2 * length).min(fuel as usize) + 16)) as u64
}
