// The statistics of each budget policy, and how an expansion drops a row; `src/backend/cpu/kernel/discard.rs` is the twin.
//import scanned

fn scale(slot: u32, factor: f32) {
    store(weight_at(slot, 0u), snap_at(mul(load(weight_at(slot, 0u)), factor), LEAST_COEFFICIENT));
    store(slot_at(slot, STATISTIC), snap(mul(load(slot_at(slot, STATISTIC)), factor)));
}

// What every round does to a row of the support set.
fn observe(slot: u32) {
    let value = load(value_at(slot, cursor.column));
    if PROJECTS {
        store(slot_at(slot, STATISTIC), update_usage(load(slot_at(slot, STATISTIC)), plain(kernel, value)));
    } else if DECAYS {
        scale(slot, maintenance.retention);
    } else if REPRESENTATION == TIGHTER_BUDGET {
        let round_number = cursor.start + cursor.column;
        store(table_at(slot, round_number % maintenance.window), snap(mul(label_of(recent_example(cursor.column)), value)));
    }
}

fn enrol(item: u32) {
    let last = cursor.rows - 1u;
    if REPRESENTATION == TIGHTER_BUDGET {
        let recent = cursor.history + cursor.column - item;
        let value = mul(label_of(arena[places.recent + recent]), load(recent_value_at(recent, cursor.column)));
        store(table_at(last, (cursor.start + cursor.column - item) % maintenance.window), snap(value));
        return;
    }
    let value = load(value_at(item, cursor.column));
    if REPRESENTATION == FORGETRON {
        store(slot_at(item, STATISTIC), snap(add(load(slot_at(item, STATISTIC)), mul(cursor.step, plain(kernel, value)))));
    } else if REPRESENTATION == BUDGET_PERCEPTRON {
        store(table_at(item, last), keep(snap(mul(cursor.step, value)), item != last));
        store(table_at(last, item), keep(snap(mul(load(weight_at(item, 0u)), value)), item != last));
    }
}

// Moves the last row into the slot of the row that is removed.
fn move_last(item: u32) {
    let last = cursor.rows - 1u;
    let victim = cursor.victim;
    if item < SLOT_WORDS {
        arena[slot_at(victim, item)] = arena[slot_at(last, item)];
    }
    if item < request.outputs {
        arena[weight_at(victim, item)] = arena[weight_at(last, item)];
    }
    if item < COLUMNS {
        arena[value_at(victim, item)] = arena[value_at(last, item)];
    }
    if REPRESENTATION == TIGHTER_BUDGET && item < table_columns() {
        arena[table_at(victim, item)] = arena[table_at(last, item)];
    } else if REPRESENTATION == BUDGET_PERCEPTRON && item < last && victim < last {
        arena[table_at(victim, item)] = select(arena[table_at(last, item)], 0u, item == victim);
        arena[table_at(item, victim)] = select(arena[table_at(item, last)], 0u, item == victim);
    }
}
