// Updates of a dictionary's streams under rules with per-weight state; `src/backend/cpu/kernel/scaled.rs` is the twin.
//import coordinate
//import member_weights

// The signed step, the number of earlier rounds, the outputs to raise and to lower, and the result of `rate_after`.
struct Update { step: f32, age: u32, r: u32, s: u32, rate: f32 }

// With a full Σ: first u, and later √β u.
var<workgroup> spreads: array<array<f32, select(1u, MOST_COVARYING_ROWS, RULE_STATE == COVARIANCES)>, MOST_SEATS>;

// The result of `named_in` for this thread's stream. `setting` belongs to the stream that the thread judges.
var<private> seat_named: vec3f;

fn state_lane(output: u32) -> u32 {
    return FIRST_RULE_WORD * request.outputs + output;
}

// A task with several classes updates two outputs. Any other task updates one.
fn count_changed() -> u32 {
    return select(1u, 2u, HAS_CONTEST) + zero;
}

// This thread's part of V and of the largest |u|, with a diagonal Σ.
//
// The loops here that start at `zero` cannot be unrolled, which keeps the shader small and quick to compile.
fn spread_output(output: u32, column: u32) -> Direction {
    var spread = Direction();
    for (var stripe = 0u; stripe < stripes; stripe++) {
        let variances = weights_of(state_lane(output), stripe);
        let line = line_of(column, stripe);
        for (var at = zero; at < 4u; at++) {
            let z = plain(kernel, line[at]);
            spread = widen(spread, mul(restored(variances[at]), z), z);
        }
    }
    return spread;
}

fn apply_scaled(update: Update, column: u32) {
    for (var changed = 0u; changed < count_changed(); changed++) {
        let output = select(update.r, update.s, changed > 0u);
        let step = select(update.step, negate(update.step), changed > 0u);
        for (var stripe = 0u; stripe < stripes; stripe++) {
            let line = line_of(column, stripe);
            var firsts = weights_of(state_lane(output), stripe);
            var seconds = vec4f();
            if RULE_WORDS > 1u {
                seconds = weights_of(state_lane(output) + request.outputs, stripe);
            }
            let weights = weights_of(output, stripe);
            var increments = vec4f();
            for (var at = zero; at < 4u; at++) {
                let updated = update_coordinate(vec2(firsts.x, seconds.x), weights[at], plain(kernel, line[at]), step, update.rate, seat_named);
                firsts = vec4(firsts.yzw, updated.words.x);
                seconds = vec4(seconds.yzw, updated.words.y);
                increments = vec4(increments.yzw, updated.increment);
            }
            set_weights(state_lane(output), stripe, firsts);
            if RULE_WORDS > 1u {
                set_weights(state_lane(output) + request.outputs, stripe, seconds);
            }
            set_weights(output, stripe, add4(weights, increments));
            if AVERAGES {
                let total = request.outputs + output;
                set_weights(total, stripe, add4(weights_of(total, stripe), mul4(increments, vec4(from_count(update.age)))));
            }
        }
    }
}

// A full Σ is too large for workgroup memory, so the rest of this file works in the arena, a slot at a time.
//
// Both triangles of Σ are stored, so that a thread touches only its own columns. Σ lies in square blocks, in L-shaped shells,
// so that it grows at its end. Its diagonal is stored with the rule state.
fn covariance_at(row: u32, slot: u32) -> u32 {
    let shell = max(row, slot) / CHAINS;
    let block = shell * shell + shell - row / CHAINS + slot / CHAINS;
    return places.totals + ((block * places.members + member) * CHAINS + row % CHAINS) * CHAINS + chain;
}

fn plain_at(column: u32, slot: u32) -> f32 {
    return plain(kernel, load(line_at(column, slot)));
}

// This thread's part of V and of the largest |u|. Saves u for the update.
fn spread_covariances(column: u32, held: u32) -> Direction {
    var spread = Direction();
    for (var slot = chain; slot < held; slot += CHAINS) {
        let variance = restored(load(member_weight_at(state_lane(0u), slot / CHAINS)));
        var u = 0.0;
        for (var row = 0u; row < held; row++) {
            u = add(u, times_variance(select(load(covariance_at(row, slot)), variance, row == slot), plain_at(column, row)));
        }
        spreads[seat][slot] = u;
        spread = widen(spread, u, plain_at(column, slot));
    }
    return spread;
}

// Updates the weights and the diagonal of Σ, and replaces u with √β u.
fn step_along_spread(update: Update, held: u32) {
    for (var slot = chain; slot < held; slot += CHAINS) {
        let factor = factor_of(update.rate, spreads[seat][slot]);
        let increment = snap(mul(update.step, spreads[seat][slot]));
        let at = member_weight_at(0u, slot / CHAINS);
        store(at, add(load(at), increment));
        if AVERAGES {
            store(at + CHAINS, add(load(at + CHAINS), mul(increment, from_count(update.age))));
        }
        let variance = member_weight_at(state_lane(0u), slot / CHAINS);
        store(variance, relaxed(lessened(load(variance), factor), seat_named.x));
        spreads[seat][slot] = factor;
    }
}

// Updates Σ off its diagonal. Every thread must have finished `step_along_spread` first.
fn lessen_covariances(held: u32) {
    for (var slot = chain; slot < held; slot += CHAINS) {
        for (var row = 0u; row < held; row++) {
            let at = covariance_at(row, slot);
            store(at, keep(faded(sub(load(at), mul(spreads[seat][row], spreads[seat][slot])), seat_named.x), row != slot));
        }
    }
}
