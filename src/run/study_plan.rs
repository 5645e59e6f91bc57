//! What a study will do, for a dry run.

use std::time::Duration;

use super::plan::forecast;
use super::study::levels;
use super::study_data::{Prepared, read_all};
use crate::engine::Engine;
use crate::error::Result;
use crate::experiment::{Entry, Learner, Study, Sweep};
use crate::words::{counted, time_text};

/// The time to spend on trials of each costly sweep.
const TRIALS: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Cost {
    streams: usize,
    seconds: f64,
}

impl Cost {
    fn add(&mut self, sweep: &Sweep, engine: &Engine) -> Result<()> {
        for grid in 0..sweep.grids.len() {
            let (streams, forecast) = forecast(sweep, grid, engine, TRIALS)?;
            (self.streams, self.seconds) = (self.streams + streams, self.seconds + forecast.seconds);
        }
        Ok(())
    }

    /// The middle setting of the grid stands in for the one that tuning will choose.
    fn add_trial(
        &mut self,
        entry: &Entry,
        data: &mut Prepared,
        learner: Learner,
        engine: &Engine,
    ) -> Result<()> {
        data.plan_tuning(entry, learner)?;
        if data.needs_tuning() {
            self.add(&data.tuning, engine)?;
        }
        let middle = data.tuning.settings() / 2;
        data.plan_scoring(entry, data.tuning.grid_of(middle).learner_of(middle))?;
        self.add(&data.scoring, engine)
    }

    fn line(&self, name: &str) -> String {
        format!("{name}: {}; time about {}", counted(self.streams, "stream"), time_text(self.seconds))
    }
}

impl Study {
    /// Describes a run in advance: the streams and the time on each data set and in all, and what will fail. Of a refining
    /// search it counts only the first grid.
    pub fn plan(&self, engine: &Engine) -> Result<Vec<String>> {
        self.check()?;
        let (mut lines, mut all, labels) = (Vec::new(), Cost::default(), self.common.labels());
        for (entry @ Entry { name, .. }, data) in self.entries.iter().zip(read_all(&self.entries)?) {
            let left_out =
                |fault: crate::error::Error| lines.push(format!("{name} is left out: {}", fault.message()));
            let (Ok(mut data), mut own) = (data.map_err(left_out), Cost::default()) else { continue };
            for (label, learner) in labels.iter().zip(self.learners(Some(data.scoring.task()))) {
                for (_, learner) in levels(learner, self.by.as_deref(), &mut data.tuning) {
                    let fault = own.add_trial(entry, &mut data, learner, engine).err();
                    lines.extend(
                        fault.map(|fault| format!("{label} on {name} will fail: {}", fault.message())),
                    );
                }
            }
            lines.push(own.line(name));
            (all.streams, all.seconds) = (all.streams + own.streams, all.seconds + own.seconds);
        }
        lines.push(all.line("in all"));
        Ok(lines)
    }
}
