//! A batch of kernel streams, in parts that each share an arena.

use std::cmp::Reverse;

use super::arena::{KernelStream, Room};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::bindings::{Buffers, DataBuffers, MOST_REQUESTS, Request};
use crate::backend::gpu::flight::{Flight, Submission};
use crate::backend::gpu::pace::Pace;
use crate::backend::gpu::shader::Shader;
use crate::backend::gpu::sizes::{COLUMNS, MOST_WORKGROUPS, TILE_ROWS};
use crate::backend::{Batch, Job, SMALLER_SUPPORT, State};
use crate::error::{Result, filled};
use crate::learner::{Design, Rule, Tally};

/// With this many workgroups, each with this ration, a dispatch stays well under a second on a slow card.
const MOST_STREAMS: usize = 4096;
const MOST_FUEL: u32 = 1 << 15;
/// The entries that all the threads of one dispatch of the tile may walk on a small card, for each unit of fuel.
const TILE_STEPS: u64 = 1 << 15;

pub(in crate::backend::gpu) struct KernelBatch<'a> {
    gpu: &'a Gpu,
    job: Job<'a>,
    stages: Stages,
    data: DataBuffers,
    /// All but the streams and the round to reach.
    request: Request,
    /// The most workgroups in a dispatch of the tile.
    tile_ration: usize,
    parts: Vec<Part<'a>>,
    flight: Flight<'a>,
    pace: Pace,
}

struct Stages {
    tile: wgpu::ComputePipeline,
    solve: Option<wgpu::ComputePipeline>,
    scan: wgpu::ComputePipeline,
}

/// Streams that share an arena.
struct Part<'a> {
    job: Job<'a>,
    buffers: Buffers,
    group: wgpu::BindGroup,
    state_words: usize,
    /// The workgroups that cover the tallest tile.
    tile_groups: usize,
    /// The round that all its streams are known to have reached.
    rounds: u32,
}

/// The most workgroups in a dispatch of the tile, for rows of these `lengths`.
fn tile_ration(gpu: &Gpu, lengths: &mut [u32], fuel: u32) -> usize {
    if lengths.len() > TILE_ROWS {
        lengths.select_nth_unstable_by_key(TILE_ROWS, |&length| Reverse(length));
    }
    // A workgroup meets many rows, so one long row does not set its cost. Each pair also costs a kernel function.
    let longest = &lengths[..lengths.len().min(TILE_ROWS)];
    let length = longest.iter().map(|&length| length as usize).sum::<usize>() / longest.len().max(1);
    let group_steps = TILE_ROWS * COLUMNS * ((2 * length).min(fuel as usize) + 16);
    // A card's memory is the only sign of its size.
    let size = gpu.memory.filter(|_| gpu.is_discrete).map_or(1, |bytes| (bytes >> 32).clamp(1, 16));
    let steps = size * u64::from(gpu.tuning.fuel.unwrap_or(MOST_FUEL).min(MOST_FUEL)) * TILE_STEPS;
    ((steps / group_steps as u64) as usize).clamp(1, MOST_WORKGROUPS)
}

impl<'a> KernelBatch<'a> {
    pub fn new(gpu: &'a Gpu, job: Job<'a>, saved: Option<&[State]>) -> Result<Self> {
        if job.data.sections().iter().any(|section| section.len() as u64 > gpu.binding_bytes) {
            return Err(gpu.fail(format!(
                "a kernel learner needs all the data in one buffer, which holds {} bytes",
                gpu.binding_bytes
            )));
        }
        let compiled_rule = if job.design.formula.is_some() { Rule::Custom } else { Rule::Pa };
        let stages = Stages {
            tile: gpu.pipeline(&Shader::Tile)?,
            solve: job.design.representation.projects().then(|| gpu.pipeline(&Shader::Solve)).transpose()?,
            scan: gpu.pipeline(&Shader::Scan(Design { rule: compiled_rule, ..job.design.clone() }))?,
        };
        let fuel = gpu.most_fuel.min(MOST_FUEL);
        let mut lengths: Vec<_> = job.data.rows.iter().map(|row| row.end - row.start).collect();
        let widest = lengths.iter().copied().max().unwrap_or(0);
        let parts = if 2 * widest <= fuel { 1 } else { (job.data.features as u32).div_ceil(fuel) };
        let request = Request {
            fuel,
            block: gpu.tuning.block.unwrap_or(COLUMNS).clamp(1, COLUMNS) as u32,
            parts,
            part_features: fuel,
            rule: job.design.rule as u32,
            ..Request::on(job.data)
        };
        let data = DataBuffers::upload(gpu, job.data.sections())?;
        let tile_ration = tile_ration(gpu, &mut lengths, fuel);
        let (flight, pace) = (Flight::new(gpu)?, Pace::starting_at(1, &gpu.tuning));
        let mut batch =
            Self { gpu, job, stages, data, request, tile_ration, parts: Vec::new(), flight, pace };
        batch.parts = match saved {
            Some(saved) => batch.lay_out(job, saved)?,
            None => batch.lay_out(job, &vec![State::default(); job.streams.len()])?,
        };
        Ok(batch)
    }

    fn lay_out(&self, mut job: Job<'a>, mut states: &[State]) -> Result<Vec<Part<'a>>> {
        let most_words = self.gpu.binding_bytes as usize / 4;
        let most_streams = (self.gpu.binding_bytes as usize / size_of::<KernelStream>())
            .min(MOST_STREAMS)
            .min(self.tile_ration);
        let mut parts = Vec::new();
        while let Some(first) = states.first() {
            let mut words = 0;
            let rooms = job.streams.iter().zip(states).take(most_streams);
            let rooms = rooms.map(|(stream, state)| Room::fitting(job, stream, &state.tally, most_words));
            let rooms: Vec<_> = rooms
                .take_while(|room| {
                    words += room.words();
                    words <= most_words
                })
                .collect();
            if rooms.is_empty() {
                return Err(self.gpu.fail(format!(
                    "a stream with {} support rows has outgrown a buffer, which holds {} bytes; {SMALLER_SUPPORT}",
                    first.tally.support, self.gpu.binding_bytes
                )));
            }
            let (streams, later) = job.streams.split_at(rooms.len());
            parts.push(self.upload(Job { streams, ..job }, &rooms, states)?);
            (job.streams, states) = (later, &states[rooms.len()..]);
        }
        Ok(parts)
    }

    fn upload(&self, job: Job<'a>, rooms: &[Room], states: &[State]) -> Result<Part<'a>> {
        let state_words = rooms.iter().map(Room::state_words).sum();
        let (mut next_state, mut next_work, mut records) = (0, state_words, Vec::new());
        let mut words = filled(0, state_words, "the support sets")?;
        for ((stream, room), state) in job.streams.iter().zip(rooms).zip(states) {
            let record = KernelStream::new(stream, room.claim(&mut next_state, &mut next_work), state);
            record.write(state, &mut words);
            records.push(record);
        }
        let arena = self.gpu.zeros(4 * next_work)?;
        self.gpu.write(&arena, 0, &words)?;
        let buffers =
            Buffers { streams: self.gpu.upload(&records)?, functions: arena, tallies: self.gpu.zeros(0)? };
        let tile_groups = rooms.iter().map(Room::lines).max().unwrap_or(0).div_ceil(TILE_ROWS);
        Ok(Part {
            job,
            group: self.flight.bind(&buffers, &self.data),
            buffers,
            state_words,
            tile_groups,
            rounds: 0,
        })
    }

    /// Submits until every stream of a part has reached `until`, or one needs room. Says which.
    fn run(&mut self, part: usize, until: u32) -> Result<bool> {
        let (Part { job, group, tile_groups, .. }, stages) = (&self.parts[part], &self.stages);
        let bands = tile_groups.div_ceil(self.tile_ration / job.streams.len());
        let (streams, band) = (job.streams.len() as u32, tile_groups.div_ceil(bands) as u32);
        let later = stages.solve.iter().chain([&stages.scan]).map(|stage| (stage, [streams, 1, 1]));
        let stages: &Vec<_> = &[(&stages.tile, [band, streams, 1])].into_iter().chain(later).collect();
        let request = Request { streams, until, bands: bands as u32, ..self.request };
        self.flight.run_to_end(streams, &mut self.pace, |work| {
            // To bring streams to the end of their rounds takes few cycles.
            let work = work.min(if until == 0 { 2 } else { MOST_REQUESTS.into() });
            Submission { group, requests: vec![request; work as usize], stages, part, work }
        })
    }

    fn records(&self, part: &Part) -> Result<Vec<KernelStream>> {
        self.gpu.download(&part.buffers.streams, part.job.streams.len())
    }

    fn states_of(&self, part: &Part<'a>) -> Result<impl Iterator<Item = State> + use<'a>> {
        let (job, arena) = (part.job, self.gpu.download(&part.buffers.functions, part.state_words)?);
        Ok(self.records(part)?.into_iter().map(move |record| record.read(job, &arena)))
    }
}

impl Batch for KernelBatch<'_> {
    fn advance(&mut self, until: u32) -> Result<()> {
        let gpu = self.gpu;
        gpu.guarded(|| {
            while let Some(at) = self.parts.iter().position(|part| part.rounds < until) {
                if self.run(at, until)? {
                    self.parts[at].rounds = until;
                    continue;
                }
                self.run(at, 0)?;
                let part = self.parts.remove(at);
                let (job, states) = (part.job, self.states_of(&part)?.collect::<Vec<_>>());
                drop(part);
                let roomier = self.lay_out(job, &states)?;
                self.parts.splice(at..at, roomier);
                self.pace = Pace::starting_at(self.pace.work().div_ceil(2), &gpu.tuning);
            }
            Ok(())
        })
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        let mut tallies = Vec::with_capacity(self.job.streams.len());
        for part in &self.parts {
            tallies.extend(self.gpu.guarded(|| self.records(part))?.iter().map(|record| record.tally));
        }
        Ok(tallies)
    }

    fn bytes(&self) -> u64 {
        self.parts.iter().map(|part| part.buffers.functions.size()).sum()
    }

    fn read(&mut self, receive: &mut dyn FnMut(&[State])) -> Result<()> {
        for part in &self.parts {
            self.gpu.guarded(|| self.states_of(part))?.for_each(|state| receive(&[state]));
        }
        Ok(())
    }
}
