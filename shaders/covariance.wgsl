// A linear stream's full Σ; `src/backend/cpu/linear/covariance.rs` is the twin.
//
// A feature's slot is its number plus one. The words after the slots hold Σ's rows below the diagonal, then u.
//import scaled

fn below_at(row: u32, place: u32) -> u32 {
    return row * (row - 1u) / 2u + place;
}

fn spread_at(feature: u32) -> u32 {
    return below_at(request.features, feature);
}

// Works out one coordinate of u = Σx, and keeps it for the update.
fn spread_feature(spread: Direction, row: Row, feature: u32) -> Direction {
    var u = 0.0;
    var x = 0.0;
    for (var at = row.start; at < row.end; at++) {
        let entry = entry_at(at);
        let other = entry.feature - 1u;
        var value: f32;
        if other == feature {
            value = restored(weight(entry.feature, FIRST_STATE_LANE));
            x = entry.value;
        } else {
            value = extra(below_at(max(other, feature), min(other, feature)));
        }
        u = add(u, times_variance(value, entry.value));
    }
    set_extra(spread_at(feature), u);
    return widen(spread, u, x);
}

// Updates a weight and its row of Σ. The earlier features have already replaced their entries of u with √β u.
fn update_feature(feature: u32, tau: f32) {
    let u = extra(spread_at(feature));
    let factor = factor_of(scale_rate, u);
    set_extra(spread_at(feature), factor);
    set_weight(feature + 1u, FIRST_STATE_LANE, relaxed(lessened(weight(feature + 1u, FIRST_STATE_LANE), factor), setting.named[0]));
    for (var other = 0u; other < feature; other++) {
        let at = below_at(feature, other);
        set_extra(at, faded(sub(extra(at), mul(factor, extra(spread_at(other)))), setting.named[0]));
    }
    increase(feature + 1u, 0u, snap(mul(tau, u)));
}
