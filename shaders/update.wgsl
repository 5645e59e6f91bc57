// What a round does to the weights and the support set; `src/backend/cpu/kernel/scan.rs` is the twin.
//import scanned

// Adds a weight to its total, by Kahan's summation.
fn accumulate(item: u32) {
    let at = places.totals + 2u * item;
    let term = sub(load(places.weights + item), load(at + 1u));
    let sum = add(load(at), term);
    store(at + 1u, sub(sub(sum, load(at)), term));
    store(at, sum);
}

// Moves averaging totals to `places.retired`: for the row that leaves an expansion, or for every row of a projection.
fn retire(item: u32) {
    let slot = select(cursor.victim, item / request.outputs, PROJECTS);
    let output = item % request.outputs;
    let at = total_at(slot, output);
    if PROJECTS {
        let alpha = coordinate(load(places.sums + slot * lanes() + request.outputs + output), load(factor_at(slot, slot)));
        store(retired_at(slot, output), add(load(retired_at(slot, output)), alpha));
        arena[at] = 0u;
        arena[at + 1u] = 0u;
    } else {
        let last = total_at(cursor.rows - 1u, output);
        arena[retired_at(slot, output)] = arena[at];
        arena[at] = arena[last];
        arena[at + 1u] = arena[last + 1u];
    }
}

// w += τ z, and L gains the row z if the example joins.
fn project(slot: u32) {
    let z = plain(kernel, load(coordinate_at(slot, cursor.column)));
    let increment = snap(mul(cursor.step, z));
    store(weight_at(slot, cursor.contest.r), add(load(weight_at(slot, cursor.contest.r)), increment));
    if HAS_CONTEST {
        store(weight_at(slot, cursor.contest.s), sub(load(weight_at(slot, cursor.contest.s)), increment));
    }
    if cursor.joins != 0u {
        store(factor_at(cursor.rows, slot), z);
    }
}

// The new row's weights, and its kernel values against the block.
fn join(item: u32) {
    if item < request.outputs {
        let weight = select(cursor.step, snap(mul(cursor.step, cursor.delta)), PROJECTS);
        let lowered = keep(negate(weight), HAS_CONTEST && item == cursor.contest.s);
        store(weight_at(cursor.rows, item), select(lowered, weight, item == cursor.contest.r));
        if AVERAGES {
            arena[total_at(cursor.rows, item)] = 0u;
            arena[total_at(cursor.rows, item) + 1u] = 0u;
        }
    }
    if item < COLUMNS {
        arena[value_at(cursor.rows, item)] = arena[recent_value_at(cursor.history + cursor.column, item)];
    }
}

fn add_slot() {
    arena[slot_at(cursor.rows, EXAMPLE)] = recent_example(cursor.column);
    arena[slot_at(cursor.rows, BORN)] = tally.rounds - 1u;
    store(slot_at(cursor.rows, STATISTIC), keep(cursor.figure, replaces() && cursor.rows > 0u));
    if PROJECTS {
        store(factor_at(cursor.rows, cursor.rows), cursor.delta);
    }
    cursor.rows++;
}
