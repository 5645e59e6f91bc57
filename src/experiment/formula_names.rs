//! Resolves the names in a formula, and lists the reserved names that a formula's parameters cannot have.

use super::options;
use crate::error::{Result, refuse};
use crate::learner::{Algorithm, Formula, Name, Parameter};

/// The built-in parameters that a formula may use.
const SHARED: [Parameter; 4] = [Parameter::Gamma1, Parameter::Kappa, Parameter::Epsilon, Parameter::Gamma2];

/// The columns of all result tables, without `_mean` or `_sd`. Names that start with `test_` or `window_` are reserved too.
const COLUMNS: &str = "stream streams setting failed dropped learner name algorithm permutation fold status rounds mistakes ties \
    error_rate loss updates support false_positives false_negatives balanced_error f1 log_loss mae rmse cost mean_cost kappa_violations \
    floor_decisions weight_norm nonzero state_hash rank mean interval_low interval_high difference p_value p_adjusted theorem form \
    observed bound holds kappa_realised gamma1_realised tau_max comparator_norm comparator_loss reason ratio vacuous data \
    ranked_by failure regret baseline previous_label first_stream seconds other wins losses mean_rank friedman_p";

/// The existing meaning of a reserved name, or `None` if a formula's parameter may use the name.
pub(crate) fn other_meaning(name: &str) -> Option<&'static str> {
    let is_taken = |own: Parameter| {
        !SHARED.contains(&own)
            && Algorithm::Custom.representations().iter().any(|&form| Algorithm::Custom.takes(own, form))
    };
    let metric = name.strip_suffix("_mean").or(name.strip_suffix("_sd")).unwrap_or(name);
    let is_column = COLUMNS.split(' ').any(|own| own == metric)
        || ["test_", "window_"].iter().any(|own| name.starts_with(own));
    let meanings = [
        (Formula::variables().contains(&name), "a variable of formulas"),
        (Formula::is_function(name), "a function of formulas"),
        (Parameter::find(name).is_ok_and(is_taken), "a parameter with another meaning"),
        (options::NAMES.contains(&name), "an option"),
        (is_column, "a column of the results"),
    ];
    meanings.into_iter().find_map(|(applies, meaning)| applies.then_some(meaning))
}

/// Refuses a name that would mean two things to a custom learner.
pub(super) fn check(name: &str) -> Result<()> {
    match other_meaning(name) {
        Some(meaning) => refuse!(
            "`{name}` is {meaning}; choose another name, or one of {}",
            Formula::variables().join(", ")
        ),
        None => Ok(()),
    }
}

pub(super) fn meaning(name: &str) -> Name {
    SHARED
        .into_iter()
        .find(|shared| shared.name() == name)
        .map_or_else(|| Name::Own(name.into()), Name::Known)
}
