//! An online learner as bytes, which Python's pickles hold.

use super::{Learnt, Online, only_grid};
use crate::error::{Error, Result, input_error};
use crate::experiment::Experiment;
use crate::store::envelope;

impl Online {
    /// All that it needs to go on, in a versioned form that later releases will read.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(envelope::pack(&(self.experiment.to_toml(), &self.learnt))?)
    }

    /// Reads what [`Online::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (text, learnt): (String, Learnt) = envelope::unpack(bytes)
            .map_err(|flaw| input_error!("the stored learner cannot be read: {flaw}; fit it again"))?;
        let experiment = Experiment::parse(&text)?;
        Ok(Self { grid: only_grid(&experiment, &learnt.coding)?, experiment, learnt })
    }
}
