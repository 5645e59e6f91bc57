//! Ranks the settings, and runs the best ones again for their curves and models.

use std::collections::{BTreeMap, BTreeSet};

use super::advance::Run;
use super::plan::{BEST_CURVES, Plan};
use crate::backend::{Function, State};
use crate::engine::Outcome;
use crate::error::Result;
use crate::experiment::{Curves, Sweep};
use crate::model::Model;
use crate::store::Purpose;

/// Indices and keys are the numbers of settings, unless stated.
#[derive(Default)]
pub(super) struct Scored {
    pub ranking: Vec<usize>,
    pub with_curves: Vec<usize>,
    pub functions: BTreeMap<usize, Function>,
    pub best_state: Option<State>,
    pub reused_models: BTreeMap<usize, Model>,
    /// By stream.
    pub comparator_losses: BTreeMap<usize, Vec<f64>>,
}

pub(super) fn score(run: &mut Run, plan: &Plan) -> Result<Scored> {
    let (sweep, orders) = (plan.sweep, plan.sweep.orders());
    let ranking = plan.metric.rank(sweep, &run.work.outcomes);
    let is_dropped = |setting: &usize| {
        run.work.outcomes[setting * orders..][..orders].iter().flatten().any(Outcome::is_dropped)
    };
    let finished = Vec::from_iter(ranking.iter().copied().filter(|setting| !is_dropped(setting)));
    let with_curves = if plan.has_curves { settings_with_curves(sweep, &finished) } else { Vec::new() };
    let count = if plan.is_whole { sweep.experiment.save_models.count().max(1) } else { 0 };
    let stored = finished
        .iter()
        .take(count)
        .filter_map(|&setting| Some((setting, plan.reused.model(sweep, setting)?)));
    let models = BTreeMap::from_iter(stored);
    let lacking = finished.iter().take(count).filter(|setting| !models.contains_key(setting));
    let firsts = Vec::from_iter(lacking.map(|setting| setting * orders));

    let mut wanted = Vec::from_iter(with_curves.iter().flat_map(|at| at * orders..(at + 1) * orders));
    wanted.sort_unstable();
    run.find_outcomes(&wanted, &|_| true, &|stream| sweep.folds() == 1 && Some(&stream) == firsts.first())?;
    let (functions, state) = run.find_functions(Purpose::Model, &sweep.whole, &firsts)?;
    let best_state = state.filter(|_| firsts.first() == Some(&(ranking[0] * orders)));
    let functions =
        functions.into_iter().map(|(stream, function)| (sweep.setting_of(stream), function)).collect();

    let certified = plan.certifier.as_ref().map(|certifier| certifier.certify_all(run, plan.metric, &wanted));
    let comparator_losses = certified.transpose()?.unwrap_or_default();
    Ok(Scored { ranking, with_curves, functions, best_state, reused_models: models, comparator_losses })
}

/// The best settings overall, plus the best of each learner.
fn settings_with_curves(sweep: &Sweep, ranking: &[usize]) -> Vec<usize> {
    let most = if sweep.experiment.curves == Curves::All { usize::MAX } else { BEST_CURVES };
    let mut has_leader = BTreeSet::new();
    let leaders = BTreeSet::from_iter(
        ranking.iter().filter(|&&at| has_leader.insert(sweep.grid_of(at).settings.start)),
    );
    let has_curves = |(rank, at): &(usize, &usize)| *rank < most || leaders.contains(at);
    ranking.iter().enumerate().filter(has_curves).map(|(_, &at)| at).collect()
}
