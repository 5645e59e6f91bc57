// Removes a row from a projection; `src/backend/cpu/kernel/replace.rs` is the twin.
//import scanned

fn start_substitution(item: u32) {
    let slot = item / lanes();
    let lane = item % lanes();
    arena[places.sums + item] = arena[select(total_at(slot, lane - request.outputs), weight_at(slot, lane), lane < request.outputs)];
}

// One step of the back-substitution for α = L⁻ᵀw.
fn substitute(item: u32) {
    let residual = load(places.sums + cursor.row * lanes() + item % lanes());
    let alpha = coordinate(residual, load(factor_at(cursor.row, cursor.row)));
    let at = places.sums + item;
    store(at, sub(load(at), mul(load(factor_at(cursor.row, item / lanes())), alpha)));
}

// Advances to the next row of L that has an entry past its new diagonal. Returns whether there is such a row.
fn next_pivot() -> bool {
    cursor.row = select(cursor.row, cursor.victim, cursor.phase == MOVE) + 1u;
    if !PROJECTS || cursor.row == cursor.rows {
        return false;
    }
    let at = factor_at(cursor.row, cursor.row - 1u);
    cursor.rotation = clearing(load(at), load(at + 1u));
    store(at, cursor.rotation.length);
    return true;
}

// Rotates two neighbouring entries of w for an output, or of a row of L below the pivot.
fn rotate_pair(item: u32) {
    var at = vec2(weight_at(cursor.row - 1u, item), weight_at(cursor.row, item));
    if item >= request.outputs {
        at = factor_at(cursor.row + 1u + item - request.outputs, cursor.row) - vec2(1u, 0u);
    }
    let rotated = rotate(cursor.rotation, load(at.x), load(at.y));
    store(at.x, rotated.x);
    store(at.y, rotated.y);
}

// Moves one column of the slots, the kernel values or L up by a row.
fn shift(item: u32, terms: vec2u) {
    for (var row = terms.x; row < terms.y; row++) {
        let column = item - SLOT_WORDS - COLUMNS;
        if item < SLOT_WORDS {
            arena[slot_at(row - 1u, item)] = arena[slot_at(row, item)];
        } else if item < SLOT_WORDS + COLUMNS {
            arena[value_at(row - 1u, item - SLOT_WORDS)] = arena[value_at(row, item - SLOT_WORDS)];
        } else if column < row {
            arena[factor_at(row - 1u, column)] = arena[factor_at(row, column)];
        }
    }
}
