// The inner loops of a linear learner: scores and updates, one quad (four entries) at a time.
//import scaled
//import stage

// A short row's weights stay in registers from its score to its update.
const HOLDS = ROW_ENTRIES > 0u && !HAS_CONTEST && RULE_WORDS == 0u;
const HELD_QUADS = max((ROW_ENTRIES + 3u) / 4u, 1u);

var<private> held_quads: array<Quad, HELD_QUADS>;
var<private> held_weights: array<vec4f, HELD_QUADS>;

fn times_values(x: vec4f, values: vec4f) -> vec4f {
    return select(mul4(x, values), x, ONES);
}

fn weights_of(quad: Quad, lane: u32) -> vec4f {
    let slots = quad.slots;
    return vec4(weight(slots.x, lane), weight(slots.y, lane), weight(slots.z, lane), weight(slots.w, lane));
}

// f = w · x, summed in ascending order of features.
fn score(row: Row, output: u32) -> f32 {
    var f = 0.0;
    for (var at = 0u; at < quads_in(row); at++) {
        let quad = quad_of(row, at);
        let found = weights_of(quad, output);
        if HOLDS {
            held_quads[at] = quad;
            held_weights[at] = found;
        }
        let terms = times_values(found, quad.values);
        f = add(f, terms.x);
        if quad.count > 1u { f = add(f, terms.y); }
        if quad.count > 2u { f = add(f, terms.z); }
        if quad.count > 3u { f = add(f, terms.w); }
    }
    return f;
}

fn four_terms(slot: u32, value: f32, first: u32) -> vec4f {
    let found = vec4(weight(slot, first), weight(slot, first + 1u), weight(slot, first + 2u), weight(slot, first + 3u));
    return times_values(found, vec4(value));
}

// The scores of four outputs share one reading of the row, and no addition waits for the one before.
fn four_scores(row: Row, first: u32) -> vec4f {
    var f = vec4f();
    for (var at = 0u; at < quads_in(row); at++) {
        let quad = quad_of(row, at);
        f = add4(f, four_terms(quad.slots.x, quad.values.x, first));
        if quad.count > 1u { f = add4(f, four_terms(quad.slots.y, quad.values.y, first)); }
        if quad.count > 2u { f = add4(f, four_terms(quad.slots.z, quad.values.z, first)); }
        if quad.count > 3u { f = add4(f, four_terms(quad.slots.w, quad.values.w, first)); }
    }
    return f;
}

fn add_quad(quad: Quad, before: vec4f, lane: u32, step: f32) {
    let after = add4(before, times_values(vec4(step), quad.values));
    set_weight(quad.slots.x, lane, after.x);
    if quad.count > 1u { set_weight(quad.slots.y, lane, after.y); }
    if quad.count > 2u { set_weight(quad.slots.z, lane, after.z); }
    if quad.count > 3u { set_weight(quad.slots.w, lane, after.w); }
}

// w += snap(step x). Snapping is skipped if the smallest increment survives it. `settle` ensures that if all values are 1.
fn add_row(row: Row, lane: u32, step: f32, is_held: bool) {
    if !ONES && !reaches(mul(step, row.smallest), LEAST_VALUE) {
        for (var at = row.start; at < row.end; at++) {
            add_entry(entry_at(at), lane, step);
        }
        return;
    }
    for (var at = 0u; at < quads_in(row); at++) {
        if is_held {
            add_quad(held_quads[at], held_weights[at], lane, step);
        } else {
            let quad = quad_of(row, at);
            add_quad(quad, weights_of(quad, lane), lane, step);
        }
    }
    // If all values are 1, the padding took the step too, so reset the spare slot.
    if ONES {
        set_weight(SPARE_SLOT, lane, 0.0);
    }
}

// Gives padding the value 0, so that it changes nothing.
fn entry_of(quad: Quad, at: u32) -> Entry {
    return Entry(quad.slots[at], keep(select(quad.values[at], pin(1.0), ONES), quad.slots[at] != SPARE_SLOT));
}

fn spread_row(row: Row, output: u32) -> Direction {
    var spread = Direction();
    for (var at = 0u; at < quads_in(row); at++) {
        let quad = quad_of(row, at);
        for (var within = 0u; within < 4u; within++) {
            spread = spread_entry(spread, entry_of(quad, within), output);
        }
    }
    return spread;
}

fn update_scaled(row: Row, output: u32, tau: f32) {
    for (var at = 0u; at < quads_in(row); at++) {
        let quad = quad_of(row, at);
        for (var within = 0u; within < 4u; within++) {
            update_entry(entry_of(quad, within), output, tau);
        }
    }
}

fn update(row: Row, output: u32, tau: f32) {
    if RULE_WORDS > 0u {
        update_scaled(row, output, tau);
        return;
    }
    add_row(row, output, tau, HOLDS);
    if AVERAGES {
        add_row(row, OUTPUTS + output, total_step(tau), false);
    }
}
