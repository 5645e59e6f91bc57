//! What a name in a formula stands for.
//!
//! These lists belong to version 1 of the experiment format, and never grow. A formula may use the name of any later
//! option, parameter or column, which it then hides.

use crate::error::{Result, refuse};
use crate::learner::{Name, Parameter};

const SHARED: [Parameter; 4] = [Parameter::Gamma1, Parameter::Kappa, Parameter::Epsilon, Parameter::Gamma2];

const RESERVED: [(&str, &str); 3] = [
    ("a parameter with another meaning", "step update"),
    (
        "a parameter of kernel learners",
        "kernel gamma sigma2 degree coef0 eta u match_budget budget when_full max_support",
    ),
    ("an option", "task permutations seed epochs rows scale intercept candidates folds test average bounds"),
];

/// Also with `_mean` or `_sd`.
const RESERVED_COLUMNS: &str = "stream streams setting failed algorithm permutation fold status rounds mistakes ties \
    error_rate loss updates support false_positives false_negatives balanced_error f1 mae rmse cost kappa_violations \
    floor_decisions weight_norm test_error state_hash window_error_rate window_mae window_cost rank mean interval_low \
    interval_high difference p_value p_adjusted";

/// Refuses a name that would mean two things to a custom learner.
pub(super) fn check(name: &str) -> Result<()> {
    let is_among = |words: &str, name| words.split(' ').any(|word| word == name);
    let metric = name.strip_suffix("_mean").or(name.strip_suffix("_sd")).unwrap_or(name);
    let meaning = RESERVED.iter().find(|(_, words)| is_among(words, name)).map(|&(meaning, _)| meaning);
    match meaning.or(is_among(RESERVED_COLUMNS, metric).then_some("a column of the results")) {
        Some(meaning) => {
            refuse!("`{name}` is {meaning}; choose another name, or one of loss, q, upper, floor and round")
        }
        None => Ok(()),
    }
}

pub(super) fn meaning(name: &str) -> Name {
    SHARED
        .into_iter()
        .find(|shared| shared.name() == name)
        .map_or_else(|| Name::Own(name.into()), Name::Known)
}
