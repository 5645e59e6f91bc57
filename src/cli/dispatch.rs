//! Calls the function that implements each command.

use streamsweep::Result;

use super::{Command, live, machine, manual, results, sweep};

impl Command {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Sweep(arguments) => {
                arguments.over(None).and_then(|(experiment, is_dry)| sweep::run(experiment, is_dry))
            }
            Self::Run(arguments) => {
                arguments.experiment().and_then(|(experiment, is_dry)| sweep::run(experiment, is_dry))
            }
            Self::Live(arguments) => live::run(arguments),
            Self::Study(arguments) => sweep::study(arguments),
            Self::Merge(arguments) => sweep::merge(arguments),
            Self::Predict(arguments) => results::predict(arguments),
            Self::Inspect(arguments) => results::inspect(arguments),
            Self::Trace(arguments) => results::trace(arguments),
            Self::Report(arguments) => results::report(arguments),
            Self::Devices => machine::list_devices(),
            Self::Parity(arguments) => machine::check_parity(&arguments.over_defaults()?.run),
            Self::Bench(arguments) => machine::bench(arguments),
            Self::Completions { shell } => manual::completions(shell),
            Self::Man => manual::man_page(),
        }
    }
}
