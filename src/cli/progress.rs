//! The progress bar, and the notes and warnings that appear above it.

use std::cell::Cell;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use streamsweep::{Event, Sweep};

use super::output::tell;

const TICKS: u64 = 1_000_000;

pub struct Reporter {
    bar: ProgressBar,
    log: Option<Log>,
}

/// Prints progress as lines when standard error is not a terminal, so a bar cannot be drawn.
#[derive(Default)]
struct Log {
    /// Time and fraction done at the first report. That fraction may be the work of an earlier run.
    first: Cell<Option<(Duration, f64)>>,
    last_line: Cell<Duration>,
}

impl Log {
    const LEAST_PAUSE: Duration = Duration::from_secs(30);

    /// Lines become less frequent as the run goes on, so that a run of several days leaves a short log.
    fn line(&self, elapsed: Duration, share: f64) -> Option<String> {
        let (since, first_share) = self.first.get().unwrap_or((elapsed, share));
        self.first.set(Some((since, first_share)));
        if elapsed - self.last_line.get() < Self::LEAST_PAUSE.max(elapsed / 10) {
            return None;
        }
        let left = (elapsed - since).as_secs_f64() * (1.0 - share) / (share - first_share);
        let left = HumanDuration(Duration::try_from_secs_f64(left).ok()?);
        self.last_line.set(elapsed);
        Some(format!("{:.0}% done after {}; about {left} left", 100.0 * share, HumanDuration(elapsed)))
    }
}

impl Reporter {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(TICKS) };
        if let Ok(style) =
            ProgressStyle::with_template("{wide_bar} {percent:>3}%  {elapsed} so far, {eta} left")
        {
            bar.set_style(style);
        }
        Self { bar, log: (!quiet && !std::io::stderr().is_terminal()).then(Log::default) }
    }

    pub fn start(sweep: &Sweep, quiet: bool) -> Self {
        let reporter = Self::new(quiet);
        sweep.notes().iter().for_each(|note| reporter.show(Event::Note(note)));
        sweep.warnings().iter().for_each(|warning| reporter.show(Event::Warning(warning)));
        let (settings, streams) = (sweep.settings(), sweep.streams());
        reporter.show(Event::Note(&format!(
            "streams: {streams} (settings × orders = {settings} × {})",
            streams / settings
        )));
        reporter
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Progress(share) => {
                self.bar.set_position((share * TICKS as f64) as u64);
                self.log.iter().filter_map(|log| log.line(self.bar.elapsed(), share)).for_each(tell);
            }
            Event::Note(note) => self.bar.suspend(|| tell(note)),
            Event::Warning(warning) => self.bar.suspend(|| tell(format!("warning: {warning}"))),
            _ => {}
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gets_the_time_left_now_and_then_and_does_not_count_resumed_work() {
        let log = Log::default();
        let line =
            |second: u32| log.line(Duration::from_secs(second.into()), 0.5 + f64::from(second) / 7200.0);
        let lines = Vec::from_iter((0..3600).filter_map(line));
        assert_eq!(lines[9], "54% done after 5 minutes; about 55 minutes left");
        assert!(lines[0].contains("after 30 seconds") && lines.len() < 40, "{lines:?}");
    }
}
