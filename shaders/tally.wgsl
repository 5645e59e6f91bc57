// What a stream has counted so far; `src/learner/tally.rs` is the twin.
//import gradient
//import total

struct Tally {
    status: u32,
    rounds: u32,
    mistakes: u32,
    ties: u32,
    updates: u32,
    kappa_violations: u32,
    positives: u32,
    false_negatives: u32,
    support: u32,
    floor_decisions: u32,
    loss: Total,
    error: Total,
    squared_error: Total,
}

const SUMS_ERRORS = TASK == REGRESSION || TASK == COST_SENSITIVE || HAS_LOG_LOSS;

var<private> tally: Tally;

fn stop(is_due: bool, status: u32) {
    if is_due & (tally.status == OK) {
        tally.status = status;
    }
}

fn record(verdict: Verdict) {
    tally.rounds++;
    tally.mistakes += u32(verdict.mistake);
    tally.ties += u32(verdict.tie);
    tally.positives += u32(verdict.positive);
    tally.false_negatives += u32(verdict.positive & verdict.mistake);
    tally.loss.span = add(tally.loss.span, verdict.loss);
    if HAS_LOG_LOSS {
        tally.error.span = add(tally.error.span, log_loss(verdict.margin));
    } else if SUMS_ERRORS {
        tally.error.span = add(tally.error.span, verdict.error);
    }
    if TASK == REGRESSION {
        tally.squared_error.span = add(tally.squared_error.span, mul(verdict.error, verdict.error));
    }
    if tally.rounds % SPAN == 0u {
        tally.loss = fold_total(tally.loss);
        if SUMS_ERRORS {
            tally.error = fold_total(tally.error);
            tally.squared_error = fold_total(tally.squared_error);
        }
    }
}

fn tidy_tally() -> Tally {
    var tidied = tally;
    tidied.loss = tidy_total(tally.loss);
    if SUMS_ERRORS {
        tidied.error = tidy_total(tally.error);
        tidied.squared_error = tidy_total(tally.squared_error);
    }
    return tidied;
}
