// What one entry does to a linear stream's direction and weights, with or without per-weight rule state;
// `src/backend/cpu/linear/scaled.rs` is the twin.
//import candidates
//import coordinate
//import weights

const FIRST_STATE_LANE = OUTPUTS * FIRST_RULE_WORD;

// The result of `rate_after` for the latest step.
var<private> scale_rate: f32;

// Whether a round may step, and so needs its direction.
fn may_move(verdict: Verdict) -> bool {
    return MOVES_WITHOUT_LOSS || verdict.loss > 0.0 || verdict.mistake;
}

fn spread_entry(spread: Direction, entry: Entry, output: u32) -> Direction {
    return widen(spread, mul(restored(weight(entry.feature, FIRST_STATE_LANE + output)), entry.value), entry.value);
}

fn measure_difference(direction: Direction, entry: Entry) -> Direction {
    if HAS_VARIANCES {
        return spread_entry(direction, entry, 0u);
    }
    return lengthen(direction, entry);
}

fn along_difference(measured: Direction) -> Direction {
    if HAS_VARIANCES {
        return along_spread(measured, true);
    }
    return with_inverse(measured);
}

fn increase(slot: u32, output: u32, increment: f32) {
    set_weight(slot, output, add(weight(slot, output), increment));
    if AVERAGES {
        set_weight(slot, OUTPUTS + output, add(weight(slot, OUTPUTS + output), total_step(increment)));
    }
}

fn update_entry(entry: Entry, output: u32, tau: f32) {
    if RULE_WORDS > 0u {
        let lane = FIRST_STATE_LANE + output;
        var words = vec2(weight(entry.feature, lane), 0.0);
        if RULE_WORDS > 1u {
            words.y = weight(entry.feature, lane + OUTPUTS);
        }
        let updated = update_coordinate(words, weight(entry.feature, output), entry.value, tau, scale_rate, named_in(setting));
        set_weight(entry.feature, lane, updated.words.x);
        if RULE_WORDS > 1u {
            set_weight(entry.feature, lane + OUTPUTS, updated.words.y);
        }
        increase(entry.feature, output, updated.increment);
        return;
    }
    add_entry(entry, output, tau);
    if AVERAGES {
        add_entry(entry, OUTPUTS + output, total_step(tau));
    }
}
