//! The ways to hold a function, each with its way to stay within a budget.

use super::declare::catalogue;
use super::parameters::Parameter::{
    self, Beta, Budget, C, Decay, Eta, Frequencies, Join, Kernel, Lambda, Margin, MaxSupport, Rate, Update,
    WhenFull, Window,
};

/// How weights are stored. This selects a backend's loop, and decides whether the state grows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    /// A weight for each feature and output, from the first round on.
    Weights,
    /// A weight for each output and row of a support set, which grows.
    Support(Basis),
    /// A weight for each output and coordinate that other streams share: of an orthonormal basis, or of random features.
    Dictionary,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    /// f = Σ αᵢ k(xᵢ, ·)
    Rows,
    /// The orthonormal basis that the Cholesky factor of the support set defines.
    Orthonormal,
}

/// The columns of a table of kernel values: the support set, or a window of recent rounds. Its rows are the support rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TableOf {
    Support,
    Window,
}

pub(crate) struct RepresentationInfo {
    pub storage: Storage,
    pub parameters: &'static [Parameter],
    /// True for a budget learner, which has its own step and its own choice of row to discard, in `learner/budget.rs`.
    pub is_budget_learner: bool,
    /// Every coefficient shrinks in every round.
    pub decays: bool,
    pub table: Option<TableOf>,
    /// The learner also steps on margin errors, as Projectron++ does.
    pub learns_margins: bool,
    /// The representation that replaces this one with `join=novel`.
    pub shared: Option<Representation>,
}

const EXPANSION: RepresentationInfo = RepresentationInfo {
    storage: Storage::Support(Basis::Rows),
    parameters: &[Update, Kernel, Budget, MaxSupport],
    is_budget_learner: false,
    decays: false,
    table: None,
    learns_margins: false,
    shared: None,
};

const PROJECTION: RepresentationInfo = RepresentationInfo {
    storage: Storage::Support(Basis::Orthonormal),
    parameters: &[Update, Kernel, Eta, Join, Budget, WhenFull, MaxSupport],
    ..EXPANSION
};

const DICTIONARY: RepresentationInfo = RepresentationInfo { storage: Storage::Dictionary, ..PROJECTION };

const RIVAL: RepresentationInfo =
    RepresentationInfo { parameters: &[Kernel, Budget, MaxSupport], is_budget_learner: true, ..EXPANSION };

catalogue! {
    enum Representation: RepresentationInfo {
        Weights => RepresentationInfo { storage: Storage::Weights, parameters: &[Update], ..EXPANSION },
        /// Over budget, the oldest row leaves.
        Expansion => EXPANSION,
        Projection => RepresentationInfo { shared: Some(Representation::Dictionary), ..PROJECTION },
        MarginProjection => RepresentationInfo { learns_margins: true, shared: Some(Representation::MarginDictionary), ..PROJECTION },
        Dictionary => DICTIONARY,
        MarginDictionary => RepresentationInfo { learns_margins: true, ..DICTIONARY },
        RandomFeatures => RepresentationInfo { parameters: &[Update, Kernel, Frequencies], ..DICTIONARY },
        Stoptron => RIVAL,
        Rbp => RIVAL,
        Forgetron => RIVAL,
        BudgetPerceptron => RepresentationInfo {
            parameters: &[Kernel, Budget, MaxSupport, Beta],
            table: Some(TableOf::Support),
            ..RIVAL
        },
        TighterBudget => RepresentationInfo {
            parameters: &[Kernel, Budget, MaxSupport, Beta, Window],
            table: Some(TableOf::Window),
            ..RIVAL
        },
        Norma => RepresentationInfo { parameters: &[Kernel, Budget, MaxSupport, Rate, Lambda, Margin], decays: true, ..RIVAL },
        Silk => RepresentationInfo { parameters: &[C, Kernel, Budget, MaxSupport, Margin, Decay], decays: true, ..RIVAL },
    }
}

pub(crate) type Choices = &'static [(Representation, &'static [Parameter])];

impl Representation {
    /// For an algorithm with no fixed representation. The last entry with a given parameter is used, or else the first entry.
    pub const CHOICES: Choices = &[
        (Self::Weights, &[]),
        (Self::Expansion, &[Kernel, Budget]),
        (Self::Projection, &[Eta]),
        (Self::RandomFeatures, &[Frequencies]),
    ];
    /// Like [`Self::CHOICES`], for a rule that needs a row's coordinates in every round.
    pub const WITH_COORDINATES: Choices =
        &[(Self::Weights, &[]), (Self::Dictionary, &[Eta]), (Self::RandomFeatures, &[Frequencies])];

    pub fn takes(self, parameter: Parameter) -> bool {
        self.entry().parameters.contains(&parameter)
    }

    pub fn has_kernel(self) -> bool {
        self.takes(Kernel)
    }

    #[inline]
    pub fn projects(self) -> bool {
        !self.is_random()
            && matches!(self.entry().storage, Storage::Support(Basis::Orthonormal) | Storage::Dictionary)
    }

    #[inline]
    pub fn is_random(self) -> bool {
        self == Self::RandomFeatures
    }

    #[inline]
    pub fn is_shared(self) -> bool {
        self.entry().storage == Storage::Dictionary
    }

    #[inline]
    pub fn learns_margins(self) -> bool {
        self.entry().learns_margins
    }

    #[inline]
    pub fn is_budget_learner(self) -> bool {
        self.entry().is_budget_learner
    }

    #[inline]
    pub fn decays(self) -> bool {
        self.entry().decays
    }

    #[inline]
    pub fn has_table(self) -> bool {
        self.entry().table.is_some()
    }
}
