//! Accumulates what the bounds need to know about some streams of one grid, as they are replayed against one comparator.

use std::collections::BTreeMap;

use parking_lot::{Mutex, MutexGuard};

use crate::backend::{Stream, Stretch};
use crate::bounds::{Certificate, Comparator, Loss, Projected, Realised, STOPPED, Space, Subject, certify};
use crate::data::Order;
use crate::engine::stream_of;
use crate::experiment::{Grid, Sweep};
use crate::learner::{Design, NO_LIMIT, Tally};

pub(super) struct Measure<'a> {
    comparator: &'a Comparator,
    loss: Loss<'a>,
    /// The comparator's loss on each example, and its scalings. Used for streams without a projection.
    losses: Vec<f64>,
    scalings: Vec<[f64; 2]>,
}

impl Measure<'_> {
    /// The comparator's total loss on the rounds of `order` up to each of the ascending `stops`.
    pub fn cumulative_losses(&self, order: Order, stops: &[u32]) -> Vec<f64> {
        let losses = self.comparator.unweighted_losses(self.loss);
        let (mut done, mut total, mut examples) = (0, 0.0, Vec::new());
        let up_to = |&stop: &u32| {
            examples.resize((stop - done) as usize, 0);
            order.fill(done, self.loss.data.len(), &mut examples);
            total += examples.iter().map(|&example| losses[example as usize]).sum::<f64>();
            done = stop;
            total
        };
        stops.iter().map(up_to).collect()
    }
}

/// A [`Measure`], or the reason why there is none.
pub(super) type Measured<'a> = Result<Measure<'a>, &'static str>;

pub(super) fn measure<'a>(
    comparator: Option<&'a Comparator>,
    space: Space,
    loss: Loss<'a>,
    epochs: u32,
) -> Measured<'a> {
    let comparator = comparator.ok_or("no stream with this kernel finished, to give a comparator")?;
    if !comparator.shares_space_with(space) {
        return Err("the comparator has another kernel, or other random features");
    }
    Ok(Measure {
        comparator,
        loss,
        losses: comparator.losses(loss),
        scalings: comparator.scalings(loss, epochs),
    })
}

/// Whether the comparator must be expressed in a projection's coordinates. The Projectron's own theorems do not need that.
fn is_projected(design: &Design) -> bool {
    design.representation.projects() && design.rule.is_passive_aggressive()
}

pub(super) struct Observations<'a> {
    sweep: &'a Sweep,
    grid: &'a Grid,
    measured: &'a Measured<'a>,
    /// Stream numbers, ascending. `realised` and `projection_of` have one item for each.
    streams: &'a [usize],
    realised: Vec<Mutex<Option<Box<Realised>>>>,
    projection_of: Vec<Option<usize>>,
    projections: Vec<Mutex<Projected>>,
}

impl<'a> Observations<'a> {
    pub fn new(sweep: &'a Sweep, grid: &'a Grid, streams: &'a [usize], measured: &'a Measured) -> Self {
        let mut places = BTreeMap::new();
        let place = |&number: &usize| {
            let stream = is_projected(&grid.design).then(|| stream_of(sweep, grid, number))?;
            let (owner, next) = ((!grid.design.representation.is_shared()).then_some(number), places.len());
            let keeps_rows = stream.maintenance.replaces == 0 || stream.maintenance.budget == NO_LIMIT;
            keeps_rows.then(|| *places.entry((owner, stream.dictionary())).or_insert(next))
        };
        let projection_of = streams.iter().map(place).collect();
        let realised = streams.iter().map(|_| Mutex::default()).collect();
        let projections = places.values().map(|_| Mutex::default()).collect();
        Self { sweep, grid, measured, streams, realised, projection_of, projections }
    }

    fn stream(&self, stream: usize) -> Stream {
        stream_of(self.sweep, self.grid, stream)
    }

    fn new_realised(&self, stream: usize) -> Box<Realised> {
        Box::new(Realised::new(self.sweep.task(), self.stream(stream).setting.theta))
    }

    fn records_of(
        &self,
        stream: usize,
    ) -> (MutexGuard<'_, Option<Box<Realised>>>, Option<&Mutex<Projected>>) {
        let at = self.streams.partition_point(|&other| other < stream);
        (self.realised[at].lock(), self.projection_of[at].map(|place| &self.projections[place]))
    }

    pub fn see(&self, stream: usize, stretch: Stretch) {
        let ((mut place, projection), rounds) = (self.records_of(stream), stretch.rounds);
        // A stream may restart when memory runs short. If so, forget its earlier rounds.
        place.take_if(|_| stretch.done == 0);
        let realised = place.get_or_insert_with(|| self.new_realised(stream));
        match (self.measured, projection) {
            (Err(_), _) => rounds.iter().for_each(|round| realised.see(round, 0.0)),
            (Ok(Measure { losses, .. }), None) => {
                rounds.iter().for_each(|round| realised.see(round, losses[round.example as usize]));
            }
            (Ok(Measure { comparator, loss, .. }), Some(projection)) => {
                let met = projection.lock().meet(comparator, *loss, stretch);
                met.into_iter().zip(rounds).for_each(|(met, round)| met.show(round, realised));
            }
        }
    }

    pub fn conclude(&self, stream: usize, tally: &Tally) -> Vec<Certificate> {
        let ((mut realised, projection), own) = (self.records_of(stream), &mut Vec::new());
        let scalings =
            self.measured.as_ref().map_err(|&reason| reason).and_then(|measure| match projection {
                None => Ok(&measure.scalings[..]),
                Some(_) if !tally.running() => Err(STOPPED),
                Some(projection) => {
                    *own = projection.lock().conclude(measure.comparator, measure.loss);
                    Ok(&own[..])
                }
            });
        let realised = &realised.take().unwrap_or_else(|| self.new_realised(stream));
        certify(&Subject {
            design: &self.grid.design,
            stream: &self.stream(stream),
            tally,
            realised,
            scalings,
        })
    }
}
