//! Drives `shaders/linear.wgsl` and `paused.wgsl`. A batch is split into parts that each fit the device's bindings.

use std::ops::Range;

use super::packed::Packed;
use super::part::{Part, RECORD_BYTES, WIDTH, workgroups};
use super::plans::{DeviceRows, Plan, Plans};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::bindings::{MOST_REQUESTS, Request};
use crate::backend::gpu::constants::MOST_WORKGROUPS;
use crate::backend::gpu::flight::{Flight, Submission};
use crate::backend::gpu::pace::Pace;
use crate::backend::gpu::transfer::PIECE_BYTES;
use crate::backend::{Batch, Job, Picks, Receive, State, Stream, Window, rounds_reached};
use crate::error::Result;
use crate::learner::{Rule, Tally};

/// This many streams fill the largest card.
const MOST_STREAMS: usize = 1 << 20;
/// The fewest steps in a submission. Without a floor, a submission's fixed costs could drive its work to zero.
const LEAST_WORK: u64 = 1024;
/// Small enough that the host lays out one window while the device runs the previous one.
const MOST_WINDOW_BYTES: u64 = PIECE_BYTES as u64;

pub(in crate::backend::gpu) struct LinearBatch<'a> {
    gpu: &'a Gpu,
    plans: &'a Plans<'a>,
    plan: &'a Plan<'a>,
    parts: Vec<Part<'a>>,
    paces: Vec<Pace>,
    flight: Flight<'a>,
    rounds: u32,
}

impl<'a> LinearBatch<'a> {
    pub fn new(
        gpu: &'a Gpu,
        plans: &'a Plans<'a>,
        job: Job<'a>,
        mut saved: Option<&[State]>,
    ) -> Result<Self> {
        let plan =
            plans.scoring.as_ref().filter(|_| job.design.rule == Rule::Evaluate).unwrap_or(&plans.learning);
        let admits = |stream: &Stream| plan.layout.parameters.admit(&stream.setting);
        if !std::ptr::eq(job.data, plan.data)
            || *job.design != plan.layout.design
            || !job.streams.iter().all(admits)
        {
            return Err(gpu.fail("its pipeline was built for other streams"));
        }
        let bytes = (plans.slots.count() * plan.layout.lanes() * size_of::<f32>()).max(RECORD_BYTES) as u64;
        let room = match (gpu.binding_bytes / bytes) as usize {
            0 => {
                return Err(gpu.fail(format!(
                    "one stream needs {bytes} bytes, but a buffer holds {}",
                    gpu.binding_bytes
                )));
            }
            few @ ..WIDTH => few,
            many => many.min(MOST_STREAMS) / WIDTH * WIDTH,
        };
        let (rounds, mut parts) = (saved.map_or(0, rounds_reached), Vec::new());
        // A window is laid out for one order.
        for mut rest in job.streams.chunk_by(|a, b| plan.resident.is_some() || a.order == b.order) {
            while !rest.is_empty() {
                let count = workgroups(&rest[..room.min(rest.len())], &plan.layout)
                    .take(MOST_WORKGROUPS)
                    .map(<[_]>::len)
                    .sum();
                let part = Part::new(gpu, Job { streams: &rest[..count], ..job }, plan, &plans.slots, None)?;
                if let Some(states) = saved.as_mut().and_then(|saved| saved.split_off(..count)) {
                    part.write(gpu, states)?;
                }
                parts.push(part);
                rest = &rest[count..];
            }
        }
        Ok(Self { rounds, ..Self::of(gpu, plans, plan, parts)? })
    }

    fn of(gpu: &'a Gpu, plans: &'a Plans<'a>, plan: &'a Plan<'a>, parts: Vec<Part<'a>>) -> Result<Self> {
        let paces = parts.iter().map(|_| Pace::starting_at(LEAST_WORK, &gpu.tuning)).collect();
        Ok(Self { gpu, plans, plan, parts, paces, flight: Flight::new(gpu)?, rounds: 0 })
    }

    fn advance_part(&mut self, part: usize, mut rounds: Range<u32>) -> Result<()> {
        let (gpu, plan, job) = (self.gpu, self.plan, self.parts[part].job);
        let request = Request {
            streams: job.streams.len() as u32,
            start: rounds.start,
            until: rounds.end,
            slots: self.plans.slots.count() as u32,
            width: self.parts[part].width() as u32,
            ..Request::on(plan.data)
        };
        if let Some(resident) = &plan.resident {
            return self.run(part, resident, request);
        }
        // Data too large for a binding reaches the device a window at a time. The weights stay where they are.
        while !rounds.is_empty() {
            // Packing adds at most a third.
            let most_bytes = MOST_WINDOW_BYTES.min(gpu.binding_bytes / 4 * 3) as usize;
            let next = Picks::of_rounds(plan.data, job.streams[0].order, rounds.clone(), most_bytes);
            let Window { data, rounds: Range { start, end }, .. } =
                Window::new(&mut [], rounds.start, &Picks::none(plan.data), &next);
            if !Packed::fits(gpu, &data, plan.layout.rows) {
                let most = gpu.binding_bytes;
                return Err(
                    gpu.fail(format!("one example is larger than a buffer, which holds {most} bytes"))
                );
            }
            let rows = DeviceRows::new(gpu, &data, &plan.layout, &self.plans.slots)?;
            self.run(part, &rows, Request { start, until: end, examples: data.len(), ..request })?;
            rounds.start = end;
        }
        Ok(())
    }

    /// Submits the rounds of a request. The last submissions may still be running when this returns.
    fn run(&mut self, part: usize, rows: &DeviceRows, mut request: Request) -> Result<()> {
        let (plan, Part { job, buffers, workgroups, .. }) = (self.plan, &self.parts[part]);
        let (group, stages) =
            (&self.flight.bind(buffers, &rows.buffers), &[(plan.pipeline.clone(), [*workgroups, 1, 1])]);
        if plan.layout.rows.pauses {
            let most_fuel = u64::from(self.gpu.most_fuel);
            let submission = |work: u64| {
                let work = work.max(LEAST_WORK).min(most_fuel * u64::from(MOST_REQUESTS));
                let dispatches = work.div_ceil(most_fuel);
                let requests =
                    vec![Request { fuel: (work / dispatches) as u32, ..request }; dispatches as usize];
                Submission { group, requests, stages, part, work }
            };
            return self.flight.run_to_end(request.streams, &mut self.paces[part], submission).map(drop);
        }
        let is_shuffled = plan.resident.is_some() && job.streams[0].order.permutation != 0;
        while request.start < request.until {
            while self.flight.is_full() && self.land()? {}
            let (costs, from) = (&rows.costs, request.start);
            let most = (request.until - request.start).min(plan.most_rounds.saturating_mul(MOST_REQUESTS));
            let count = costs.rounds_within(self.paces[part].work().max(LEAST_WORK), from, most, is_shuffled);
            let end = request.start + count;
            let dispatch =
                |start: u32| Request { start, until: start + plan.most_rounds.min(end - start), ..request };
            let requests = (request.start..end).step_by(plan.most_rounds as usize).map(dispatch).collect();
            let work = costs.before(from + count, is_shuffled) - costs.before(from, is_shuffled);
            self.flight.launch(Submission { group, requests, stages, part, work })?;
            request.start = end;
        }
        Ok(())
    }

    /// Waits for the oldest submission, and says whether there was one.
    fn land(&mut self) -> Result<bool> {
        let landed = self.flight.land()?;
        Ok(landed.map(|landed| self.paces[landed.part].observe(landed.work, landed.took, false)).is_some())
    }

    fn land_all(&mut self) -> Result<()> {
        while self.land()? {}
        Ok(())
    }
}

impl Batch for LinearBatch<'_> {
    fn advance(&mut self, until: u32) -> Result<()> {
        let rounds = self.rounds..until;
        self.rounds = self.rounds.max(until);
        self.gpu
            .guarded(|| (0..self.parts.len()).try_for_each(|part| self.advance_part(part, rounds.clone())))
    }

    fn tallies(&mut self) -> Result<Vec<Tally>> {
        self.gpu.guarded(|| {
            self.land_all()?;
            Ok(self.parts.iter().map(|part| part.tallies(self.gpu)).collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn bytes(&self) -> u64 {
        self.parts.iter().map(|part| part.buffers.functions.size()).sum()
    }

    fn read(&mut self, receive: &Receive) -> Result<()> {
        self.gpu.guarded(|| {
            self.land_all()?;
            let mut first = 0;
            for part in &self.parts {
                part.read(self.gpu, &|at, state| receive(first + at, state))?;
                first += part.job.streams.len();
            }
            Ok(())
        })
    }

    fn evaluator<'s>(&'s mut self, job: Job<'s>) -> Result<Option<Box<dyn Batch + 's>>> {
        // The averaged function is computed in f64, which only the host has. Rule state is interleaved with the weights.
        let is_bare = self.plan.layout.design.layout().words_per_weight() == 1;
        let Some(plan) = self.plans.scoring.as_ref().filter(|_| is_bare) else {
            return Ok(None);
        };
        self.gpu.guarded(|| {
            self.land_all()?;
            let (mut rest, mut parts) = (job.streams, Vec::new());
            for learnt in &self.parts {
                let streams;
                (streams, rest) = rest.split_at(learnt.job.streams.len());
                let weights = Some(&learnt.buffers.functions);
                parts.push(Part::new(self.gpu, Job { streams, ..job }, plan, &self.plans.slots, weights)?);
            }
            Ok(Some(Box::new(LinearBatch::of(self.gpu, self.plans, plan, parts)?) as Box<dyn Batch>))
        })
    }
}
