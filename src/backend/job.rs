//! The streams that a backend is given.

use crate::data::{Examples, Order};
use crate::learner::{Design, Frequencies, Kernel, Maintenance, Point, Setting, dictionary_key};

/// Advice for the user when a support set outgrows the available memory.
pub(crate) const SMALLER_SUPPORT: &str = "keep the support set smaller with a larger `eta` or a `budget`";

/// One setting on one order.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stream {
    pub setting: Setting,
    pub kernel: Kernel,
    pub maintenance: Maintenance,
    pub order: Order,
}

impl Stream {
    pub fn new(design: &Design, point: &Point, order: Order) -> Self {
        Self {
            setting: Setting::new(design, point),
            kernel: Kernel::new(point).unwrap_or(Kernel::UNUSED),
            maintenance: Maintenance::new(design.representation, point),
            order,
        }
    }

    pub fn frequencies(&self, design: &Design) -> Option<Frequencies> {
        let (key, count) = ([self.order.key_low, self.order.key_high], self.maintenance.budget / 2);
        design.representation.is_random().then_some(Frequencies { key, count })
    }

    /// Equal for streams that can share a dictionary.
    pub fn dictionary(&self) -> impl Ord + Copy + Send + use<> {
        (self.order, dictionary_key(&self.kernel, &self.maintenance))
    }
}

/// Streams that run together. Streams with the same order should be adjacent, so that they can share each row.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub data: &'a Examples,
    pub design: &'a Design,
    pub streams: &'a [Stream],
}

impl<'a> Job<'a> {
    /// Runs of adjacent streams that share a support set.
    pub fn groups(&self) -> impl Iterator<Item = &'a [Stream]> + use<'a> {
        let is_shared = self.design.representation.is_shared();
        self.streams.chunk_by(move |a, b| is_shared && a.dictionary() == b.dictionary())
    }

    /// Number of words in one linear learner's state: its weights, and then the extra sections.
    pub fn weights(&self) -> usize {
        self.design.layout().linear_words(self.data)
    }

    /// Whether a stream keeps a total for the rows that have left its support set.
    pub fn retires(&self, stream: &Stream) -> bool {
        self.design.layout().retires(&stream.maintenance)
    }
}

/// What is known about a set of streams before any of them runs.
pub(crate) struct PassInfo<'a> {
    pub data: &'a Examples,
    pub held_out: Option<&'a Examples>,
    pub design: &'a Design,
    pub parameters: Parameters,
    /// Some budget removes rows from a support set.
    pub discards: bool,
    /// Number of streams on each order.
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
    pub const ANY: Self = Self { has_floor: true, has_gamma1: true };

    pub fn admit(self, setting: &Setting) -> bool {
        (self.has_floor || setting.kappa == 0.0) && (self.has_gamma1 || setting.gamma1 == 1.0)
    }
}
