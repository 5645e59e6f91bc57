// The work that a workgroup shares in each phase of the scan; `src/backend/cpu/kernel` is the twin.
//
// A pass has independent items, one for each thread at a time. An item may be a chain of terms, which can pause, and
// then leaves its sum in the arena.
//import arena
//import budget

// Terms run from `base` to `depth`.
struct Size { items: u32, base: u32, depth: u32 }

var<workgroup> cursor: Cursor;
var<private> kernel: Kernel;
var<private> order: Order;

fn replaces() -> bool {
    return PROJECTS && maintenance.replaces != 0u;
}

// The columns that are in use in each row of the table.
fn table_columns() -> u32 {
    return select(cursor.rows, min(cursor.start + cursor.next, maintenance.window), REPRESENTATION == TIGHTER_BUDGET);
}

// A back-substitution has a lane for each output, and for the averaged function another.
fn lanes() -> u32 {
    return request.outputs * (1u + u32(AVERAGES));
}

fn flat_size(items: u32, applies: bool) -> Size {
    return Size(select(0u, items, applies), 0u, 1u);
}

fn size_of_pass() -> Size {
    let held = cursor.rows;
    let joins = cursor.joins != 0u;
    let later = select(0u, COLUMNS, cursor.next < cursor.columns);
    let search = Size(WORKGROUP, 0u, (held + WORKGROUP - 1u) / WORKGROUP);
    switch cursor.phase {
        case ACCUMULATE: { return flat_size(held * request.outputs, AVERAGES); }
        case OBSERVE: { return flat_size(held, replaces() || DECAYS || REPRESENTATION == TIGHTER_BUDGET); }
        case MOST_USED: { if joins && replaces() { return search; } }
        case PROJECT: { return flat_size(held, PROJECTS && cursor.step != 0.0); }
        case JOIN: { return flat_size(max(request.outputs, COLUMNS), joins); }
        case ENROL: { return flat_size(table_columns(), joins && (HAS_TABLE || REPRESENTATION == FORGETRON)); }
        case MARGINS: { if HAS_TABLE { return Size(table_columns(), 0u, held); } }
        case COPY: { return flat_size(held * lanes(), PROJECTS); }
        case SUBSTITUTE: { return flat_size(cursor.row * lanes(), PROJECTS); }
        case KEYS: {
            if PROJECTS || REPRESENTATION == TIGHTER_BUDGET {
                return Size(held, 0u, select(table_columns(), request.outputs, PROJECTS));
            }
        }
        case LEAST: { if REPRESENTATION != RBP { return search; } }
        case SHRINK: { return flat_size(held, REPRESENTATION == FORGETRON && cursor.figure < 1.0); }
        case RETIRE: { return flat_size(select(1u, held, PROJECTS) * request.outputs, AVERAGES); }
        case MOVE: { return flat_size(max(max(request.outputs, COLUMNS), select(0u, table_columns(), HAS_TABLE)), !PROJECTS); }
        case ROTATE: { return flat_size(held - cursor.row - 1u + request.outputs, PROJECTS && cursor.row < held); }
        case SHIFT: { if PROJECTS { return Size(SLOT_WORDS + COLUMNS + held, cursor.victim + 1u, held); } }
        case SOLVE: { if PROJECTS && cursor.row < held { return Size(later, 0u, cursor.row); } }
        case MEASURE: { if PROJECTS && (cursor.measured < held || held == 0u) { return Size(later, cursor.measured, held); } }
        case SCORE: {
            return Size(later * select(request.outputs, min(request.outputs, 2u), cursor.is_pair != 0u), cursor.scored, held);
        }
        case OPEN: { return flat_size(cursor.history + cursor.columns, true); }
        default: {}
    }
    return Size();
}

fn label_of(example: u32) -> f32 {
    return examples[example].y;
}

fn recent_example(column: u32) -> u32 {
    return arena[places.recent + cursor.history + column];
}

fn scale(slot: u32, factor: f32) {
    store(weight_at(slot, 0u), snap_at(mul(load(weight_at(slot, 0u)), factor), LEAST_COEFFICIENT));
    store(slot_at(slot, STATISTIC), snap(mul(load(slot_at(slot, STATISTIC)), factor)));
}

// Adds a weight to its total, by Kahan's summation.
fn accumulate(item: u32) {
    let at = places.totals + 2u * item;
    let term = sub(load(places.weights + item), load(at + 1u));
    let sum = add(load(at), term);
    store(at + 1u, sub(sub(sum, load(at)), term));
    store(at, sum);
}

// Banks the totals of the row that leaves an expansion, or of every row of a projection.
fn retire(item: u32) {
    let slot = select(cursor.victim, item / request.outputs, PROJECTS);
    let output = item % request.outputs;
    let at = total_at(slot, output);
    if PROJECTS {
        let alpha = coordinate(load(places.sums + slot * lanes() + request.outputs + output), load(factor_at(slot, slot)));
        store(retired_at(slot, output), add(load(retired_at(slot, output)), alpha));
    } else {
        arena[retired_at(slot, output)] = arena[at];
    }
    let last = total_at(cursor.rows - 1u, output);
    arena[at] = select(arena[last], 0u, PROJECTS);
    arena[at + 1u] = select(arena[last + 1u], 0u, PROJECTS);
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

// Goes on with a sum over the support set of a weight times a line of values, which are `stride` apart.
fn weigh(at: u32, output: u32, line: u32, stride: u32, terms: vec2u) {
    var sum = keep(load(at), terms.x > 0u);
    for (var slot = terms.x; slot < terms.y; slot++) {
        sum = add(sum, mul(load(weight_at(slot, output)), load(line + slot * stride)));
    }
    store(at, sum);
}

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

// A row's worth to a projection, or the mistakes in the window that its removal would leave.
fn find_key(slot: u32, terms: vec2u) {
    var key = select(0u, arena[places.keys + slot], terms.x > 0u);
    for (var term = terms.x; term < terms.y; term++) {
        if PROJECTS {
            key = bits_of(add_share(from_bits(key), load(places.sums + slot * lanes() + term)));
        } else {
            key += u32(load(places.sums + term) <= mul(load(weight_at(slot, 0u)), load(table_at(slot, term))));
        }
    }
    if PROJECTS && terms.y == request.outputs {
        key = bits_of(worth(load(slot_at(slot, STATISTIC)), from_bits(key)));
    }
    arena[places.keys + slot] = key;
}

fn key_of(slot: u32) -> u32 {
    if PROJECTS && cursor.phase == MOST_USED {
        return ~arena[slot_at(slot, STATISTIC)];
    } else if PROJECTS || REPRESENTATION == TIGHTER_BUDGET {
        return arena[places.keys + slot];
    } else if REPRESENTATION == BUDGET_PERCEPTRON {
        return largest_first(load(places.sums + slot));
    }
    return select(0u, arena[weight_at(slot, 0u)] & 0x7fffffffu, REPRESENTATION == SILK);
}

// Of two slots, the one with the least key; among equals, the older.
fn lesser(a: u32, b: u32) -> u32 {
    let keys = vec2(key_of(a), key_of(b));
    return select(b, a, keys.x < keys.y || (keys.x == keys.y && arena[slot_at(a, BORN)] < arena[slot_at(b, BORN)]));
}

fn search_slots(item: u32, terms: vec2u) {
    var leader = select(0u, arena[places.leaders + item], terms.x > 0u);
    for (var term = terms.x; term < terms.y; term++) {
        leader = lesser(leader, min(term * WORKGROUP + item, cursor.rows - 1u));
    }
    arena[places.leaders + item] = leader;
}

// The last row takes the place of the one that leaves.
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

// The row of Z for a row of L that is new, or has changed.
fn solve_row(column: u32, terms: vec2u) {
    let row = cursor.row;
    var sum = load(select(coordinate_at(row, column), value_at(row, column), terms.x == 0u));
    for (var term = terms.x; term < terms.y; term++) {
        sum = sub(sum, mul(load(factor_at(row, term)), load(coordinate_at(term, column))));
    }
    store(coordinate_at(row, column), select(sum, coordinate(sum, load(factor_at(row, row))), terms.y == row));
}

fn measure(column: u32, terms: vec2u) {
    var p = keep(load(score_at(request.outputs, column)), terms.x > 0u);
    for (var slot = terms.x; slot < terms.y; slot++) {
        let z = plain(kernel, load(coordinate_at(slot, column)));
        p = add(p, mul(z, z));
    }
    store(score_at(request.outputs, column), p);
}

fn score(item: u32, terms: vec2u) {
    let column = item % COLUMNS;
    let of_pair = select(cursor.contest.r, cursor.contest.s, item >= COLUMNS);
    let output = select(item / COLUMNS, of_pair, cursor.is_pair != 0u);
    weigh(score_at(output, column), output, select(places.values, places.coordinates, PROJECTS) + column, COLUMNS, terms);
}

fn run_item(item: u32, terms: vec2u) {
    let is_later = item % COLUMNS >= cursor.next && item % COLUMNS < cursor.columns;
    switch cursor.phase {
        case ACCUMULATE: { if AVERAGES { accumulate(item); } }
        case RETIRE: { if AVERAGES { retire(item); } }
        case OBSERVE: { observe(item); }
        case MOST_USED, LEAST: { search_slots(item, terms); }
        case PROJECT: { if PROJECTS { project(item); } }
        case JOIN: { join(item); }
        case ENROL: { enrol(item); }
        case MARGINS: { if HAS_TABLE { weigh(places.sums + item, 0u, places.table + item, places.table_width, terms); } }
        case COPY: { if PROJECTS { start_substitution(item); } }
        case SUBSTITUTE: { if PROJECTS { substitute(item); } }
        case KEYS: { if PROJECTS || HAS_TABLE { find_key(item, terms); } }
        case SHRINK: { if REPRESENTATION == FORGETRON { scale(item, cursor.figure); } }
        case MOVE: { if !PROJECTS { move_last(item); } }
        case ROTATE: { if PROJECTS { rotate_pair(item); } }
        case SHIFT: { if PROJECTS { shift(item, terms); } }
        case SOLVE: { if PROJECTS && is_later { solve_row(item, terms); } }
        case MEASURE: { if PROJECTS && is_later { measure(item, terms); } }
        case SCORE: { if is_later { score(item, terms); } }
        case OPEN: { arena[places.recent + item] = example_at(order, cursor.start - cursor.history + item); }
        default: {}
    }
}
