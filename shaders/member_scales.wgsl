// The steps of a dictionary's streams under the rules that keep scales; `src/backend/cpu/kernel/scaled.rs` is the twin.
//import seat

// With a full Σ: u, and then its factors.
var<workgroup> spreads: array<array<f32, select(1u, MOST_COVARYING_ROWS, SCALES == COVARIANCES)>, SEATS>;

fn scale_at(output: u32, slot: u32) -> u32 {
    return first_weight(lanes() - request.outputs + output) + slot / CHAINS * run_stride();
}

fn plain_at(column: u32, slot: u32) -> f32 {
    return plain(kernel, load(line_at(column, slot)));
}

// Σ is held in full, so that a thread keeps to its own columns. It lies in square blocks, each shell around the last,
// and so grows at its end. Its diagonal is with the scales.
fn covariance_at(row: u32, slot: u32) -> u32 {
    let shell = max(row, slot) / CHAINS;
    let block = shell * shell + shell - row / CHAINS + slot / CHAINS;
    return places.totals + ((block * places.members + member) * CHAINS + row % CHAINS) * CHAINS + chain;
}

fn multiply_column(slot: u32, column: u32, held: u32) -> f32 {
    let variance = restored(load(scale_at(0u, slot)));
    var u = 0.0;
    for (var row = 0u; row < held; row++) {
        u = add(u, times_variance(select(load(covariance_at(row, slot)), variance, row == slot), plain_at(column, row)));
    }
    spreads[seat][slot] = u;
    return u;
}

// This thread's part of V and of the largest |u|.
fn spread_chain(pair: Update, column: u32, held: u32) -> Direction {
    var raised = Direction();
    var lowered = Direction();
    for (var slot = chain; slot < held; slot += CHAINS) {
        let z = plain_at(column, slot);
        if SCALES == COVARIANCES {
            raised = widen(raised, multiply_column(slot, column, held), z);
        } else {
            raised = widen(raised, mul(restored(load(scale_at(pair.r, slot))), z), z);
        }
        if HAS_CONTEST {
            lowered = widen(lowered, mul(restored(load(scale_at(pair.s, slot))), z), z);
        }
    }
    return join_spreads(raised, lowered);
}

fn increase(output: u32, slot: u32, increment: f32, age: u32) {
    let at = first_weight(output) + slot / CHAINS * run_stride();
    store(at, add(load(at), increment));
    if AVERAGES {
        let total = at + request.outputs * CHAINS;
        store(total, add(load(total), mul(increment, from_count(age))));
    }
}

fn rescale_weight(update: Update, output: u32, slot: u32, z: f32, step: f32) {
    let rescaled = rescale(load(scale_at(output, slot)), z, step, update.rate);
    store(scale_at(output, slot), rescaled.scale);
    increase(output, slot, rescaled.increment, update.age);
}

fn apply_scaled(update: Update, column: u32, held: u32) {
    for (var slot = chain; slot < held; slot += CHAINS) {
        if SCALES == COVARIANCES {
            let factor = factor_of(update.rate, spreads[seat][slot]);
            increase(0u, slot, snap(mul(update.step, spreads[seat][slot])), update.age);
            store(scale_at(0u, slot), lessened(load(scale_at(0u, slot)), factor));
            spreads[seat][slot] = factor;
            continue;
        }
        let z = plain_at(column, slot);
        rescale_weight(update, update.r, slot, z, update.step);
        if HAS_CONTEST {
            rescale_weight(update, update.s, slot, z, negate(update.step));
        }
    }
}

// Once every thread has left its factors.
fn lessen_covariances(held: u32) {
    for (var slot = chain; slot < held; slot += CHAINS) {
        for (var row = 0u; row < held; row++) {
            let at = covariance_at(row, slot);
            store(at, keep(sub(load(at), mul(spreads[seat][row], spreads[seat][slot])), row != slot));
        }
    }
}
