//! What pipelines are fitted to.

use crate::data::Examples;
use crate::learner::{Design, Setting};

/// What is known of some streams before any of them runs.
pub(crate) struct Outlook<'a> {
    pub data: &'a Examples,
    pub held_out: Option<&'a Examples>,
    pub design: &'a Design,
    pub parameters: Parameters,
    /// Some budget removes rows from a support set.
    pub discards: bool,
    /// The streams on each order.
    pub sharing: usize,
}

/// The parameters that a shader cannot leave out. Their values are never constants, which a compiler might fold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Parameters {
    /// Some κ is not 0.
    pub has_floor: bool,
    /// Some γ₁ is not 1.
    pub has_gamma1: bool,
}

impl Parameters {
    pub(super) const ANY: Self = Self { has_floor: true, has_gamma1: true };

    pub(super) fn admit(self, setting: &Setting) -> bool {
        (self.has_floor || setting.kappa == 0.0) && (self.has_gamma1 || setting.gamma1 == 1.0)
    }
}
