//! The flags that say where a stored experiment's files are now.

use std::path::PathBuf;

use clap::Args;
use streamsweep::{Costs, Error, ErrorKind, Experiment, Result};

#[derive(Args)]
pub struct MovedFlags {
    /// The data file, if it has moved
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// The test file, if it has moved
    #[arg(long, value_name = "FILE")]
    test: Vec<PathBuf>,
    /// The cost matrix, if it has moved
    #[arg(long, value_name = "FILE")]
    costs: Option<PathBuf>,
    /// The comparator, if it has moved
    #[arg(long, value_name = "FILE")]
    comparator: Option<PathBuf>,
}

impl MovedFlags {
    pub fn over(self, mut experiment: Experiment) -> Result<Experiment> {
        if !self.data.is_empty() {
            experiment.data.set_paths(self.data);
        }
        if !self.test.is_empty() {
            experiment.data.set_tests(self.test);
        }
        experiment.data.costs = self.costs.map(Costs::File).or(experiment.data.costs);
        experiment.comparator = self.comparator.or(experiment.comparator);
        match experiment.data.missing_path() {
            Some(path) => Err(Error::new(
                ErrorKind::Input,
                format!("{}: the data is not there; say where it is with --data", path.display()),
            )),
            None => Ok(experiment),
        }
    }
}
