//! The step rules. `learner/step.rs` and `shaders/step.wgsl` have their mathematics.

use super::declare::catalogue;
use super::parameters::Parameter::{self, Blend, C, Epsilon, Gamma1, Gamma2, Kappa, Step};

pub(crate) struct Entry {
    /// Its step is admissible, so it has the parameters and the theorems of the γ₁, κ framework.
    pub is_passive_aggressive: bool,
    pub own_parameter: Option<Parameter>,
    /// That parameter in the form that a round uses.
    pub shape: fn(f64) -> f64,
    /// Whether with that shape it may choose τ = 0 though ℓ ≥ θ, where κ allows that.
    pub may_rest: fn(f64) -> bool,
}

const ADMISSIBLE: Entry =
    Entry { is_passive_aggressive: true, own_parameter: None, shape: |value| value, may_rest: |_| false };

catalogue! {
    enum Rule: Entry {
        /// τ = floor + blend · (upper − floor)
        General => Entry { own_parameter: Some(Blend), may_rest: |blend| blend == 0.0, ..ADMISSIBLE },
        /// τ = upper
        Pa => ADMISSIBLE,
        /// τ = max(floor, min(c, upper))
        Pa1 => Entry { own_parameter: Some(C), ..ADMISSIBLE },
        /// τ = max(floor, γ₁ℓ / (q + 1/(2c)))
        Pa2 => Entry { own_parameter: Some(C), shape: |c| 0.5 / c, ..ADMISSIBLE },
        /// τ = 1 on a mistake
        Perceptron => Entry { is_passive_aggressive: false, ..ADMISSIBLE },
        /// τ = max(floor, min(the user's formula, upper))
        Custom => Entry { own_parameter: Some(Step), may_rest: |_| true, ..ADMISSIBLE },
        /// τ = 0, for scoring held-out rows.
        Evaluate => Entry { is_passive_aggressive: false, ..ADMISSIBLE },
    }
}

impl Rule {
    pub fn is_passive_aggressive(self) -> bool {
        self.entry().is_passive_aggressive
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        self.entry().own_parameter == Some(parameter)
            || (self.is_passive_aggressive() && matches!(parameter, Gamma1 | Kappa | Epsilon | Gamma2))
    }
}
