//! The progress bar, and the notes and warnings that appear above it.

use indicatif::{ProgressBar, ProgressStyle};
use streamsweep::{Event, Sweep};

use super::output::tell;

const TICKS: u64 = 1_000_000;

pub struct Reporter {
    bar: ProgressBar,
}

impl Reporter {
    /// The bar shows only on a terminal.
    pub fn start(sweep: &Sweep, quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(TICKS) };
        if let Ok(style) =
            ProgressStyle::with_template("{wide_bar} {percent:>3}%  {elapsed} so far, {eta} left")
        {
            bar.set_style(style);
        }
        let reporter = Self { bar };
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
            Event::Progress(share) => self.bar.set_position((share * TICKS as f64) as u64),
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
