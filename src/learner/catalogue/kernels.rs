//! The kernels. `learner/kernel.rs` and `shaders/kernel.wgsl` have their mathematics.

use super::declare::{catalogue, named};
use super::parameters::Parameter::{self, Coef0, Degree, Gamma, Sigma2};

pub(crate) struct KernelInfo {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub help: &'static str,
    pub parameters: &'static [Parameter],
    /// What one feature's difference adds to the distance that gamma multiplies. `None` if the kernel uses no distance.
    pub distance: Option<fn(f64) -> f64>,
}

catalogue! {
    enum KernelKind: KernelInfo {
        Gaussian => KernelInfo {
            name: "gaussian",
            alias: Some("rbf"),
            help: "exp(−gamma ‖x − s‖²)",
            parameters: &[Gamma, Sigma2],
            distance: Some(|difference| difference * difference),
        },
        Polynomial => KernelInfo {
            name: "polynomial",
            alias: None,
            help: "(gamma x·s + coef0)^degree",
            parameters: &[Gamma, Degree, Coef0],
            distance: None,
        },
        Linear => KernelInfo { name: "linear", alias: None, help: "x·s", parameters: &[], distance: None },
        Laplacian => KernelInfo { name: "laplacian", alias: None, help: "exp(−gamma ‖x − s‖₁)", parameters: &[Gamma], distance: Some(f64::abs) },
    }
}

named!(KernelKind as "kernel");

impl KernelKind {
    pub fn parse(word: &str) -> crate::error::Result<Self> {
        let aliased = Self::ALL.into_iter().find(|kind| kind.entry().alias == Some(word));
        aliased.map_or_else(|| Self::find(word), Ok)
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        self.entry().parameters.contains(&parameter)
    }

    /// Whether a parameter belongs to some other kernel, but not to this one.
    pub fn lacks(self, parameter: Parameter) -> bool {
        !self.takes(parameter) && Self::taking(parameter).next().is_some()
    }

    pub fn taking(parameter: Parameter) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |kind| kind.takes(parameter))
    }
}
