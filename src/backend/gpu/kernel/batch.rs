//! A batch of kernel streams whose data is on the device.

use super::part::{Arenas, Part};
use super::stages::{KernelFit, Stages};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::bindings::{DataBuffers, MOST_REQUESTS, Request};
use crate::backend::gpu::flight::{Flight, Submission};
use crate::backend::gpu::pace::Pace;
use crate::backend::{Batch, Job, Receive, State};
use crate::data::Entry;
use crate::error::Result;
use crate::learner::Tally;

pub(in crate::backend::gpu) struct KernelBatch<'a> {
    gpu: &'a Gpu,
    job: Job<'a>,
    stages: Stages<'a>,
    data: DataBuffers,
    parts: Vec<Part<'a>>,
    flight: Flight<'a>,
    pace: Pace,
}

impl<'a> KernelBatch<'a> {
    pub fn new(gpu: &'a Gpu, job: Job<'a>, fit: KernelFit, saved: Option<&[State]>) -> Result<Self> {
        let (mut sections, keyed) = (job.data.sections(), |entry: &Entry| Entry {
            feature: job.data.feature_keys.of(entry.feature),
            ..*entry
        });
        let entries =
            job.design.representation.is_random().then(|| Vec::from_iter(job.data.entries.iter().map(keyed)));
        sections[0] = entries.as_deref().map_or(sections[0], bytemuck::cast_slice);
        let (stages, data) = (Stages::new(gpu, job, fit)?, DataBuffers::upload(gpu, sections)?);
        let arenas = Arenas { gpu, job, stages: &stages };
        let parts = match saved {
            Some(saved) => arenas.upload(job.groups(), saved)?,
            None => arenas.upload(job.groups(), &vec![State::default(); job.streams.len()])?,
        };
        Ok(Self {
            gpu,
            job,
            stages,
            data,
            parts,
            flight: Flight::new(gpu)?,
            pace: Pace::starting_at(1, &gpu.tuning),
        })
    }

    fn arenas(&self) -> Arenas<'_, 'a> {
        Arenas { gpu: self.gpu, job: self.job, stages: &self.stages }
    }

    /// Submits until every stream of a part has reached `until` (true), or one needs more room (false).
    fn run(&mut self, part: usize, until: u32) -> Result<bool> {
        let Part { groups, buffers, tile_groups, rounds, .. } = &self.parts[part];
        let bands = tile_groups.div_ceil(self.stages.tile_ration / groups.len());
        let places = Vec::from_iter(groups.iter().map(|(_, record)| record.places));
        let stages = &self.stages.dispatches(&places, tile_groups.div_ceil(bands))?;
        let group = &self.flight.bind(buffers, &self.data);
        let request =
            Request { streams: groups.len() as u32, until, bands: bands as u32, ..self.stages.request };
        // One cycle of the stages opens a block, and each later one plays it and opens the next. More would mostly idle.
        let cycles = (until.saturating_sub(*rounds).div_ceil(request.block) + 2).min(MOST_REQUESTS);
        self.flight.run_to_end(request.streams, &mut self.pace, |work| {
            let work = work.min(cycles.into());
            Submission { group, requests: vec![request; work as usize], stages, part, work }
        })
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
                let roomier = self.arenas().enlarge(part)?;
                self.parts.splice(at..at, roomier);
                self.pace = Pace::starting_at(self.pace.work().div_ceil(2), &gpu.tuning);
            }
            Ok(())
        })
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        let of_part = |part| self.gpu.guarded(|| self.arenas().tallies(part));
        Ok(self.parts.iter().map(of_part).collect::<Result<Vec<_>>>()?.concat())
    }

    fn bytes(&self) -> u64 {
        self.parts.iter().map(|part| part.buffers.functions.size()).sum()
    }

    fn dictionary_bytes(&self) -> u64 {
        self.parts.iter().map(|part| part.dictionary_bytes).max().unwrap_or(0)
    }

    fn read(&mut self, receive: &Receive) -> Result<()> {
        let mut first = 0;
        for part in &self.parts {
            self.gpu.guarded(|| self.arenas().read(part, &|at, state| receive(first + at, state)))?;
            first += part.streams();
        }
        Ok(())
    }
}
