// The third stage of a dictionary's block: novel rows join, and the rounds are laid out for `member.wgsl`. One workgroup per
// dictionary, one thread per round. `src/backend/cpu/kernel/dictionary.rs` is the twin.
//import block
//import dictionary

// The number of columns to admit in this dispatch, and the number of rows in the dictionary.
var<workgroup> shared_task: vec2u;
var<workgroup> joiners: atomic<u32>;
var<workgroup> shared_joiner: u32;
var<workgroup> shared_delta: f32;
var<workgroup> handout: Handout;

fn has_rounds_left() -> bool {
    return tally.rounds < request.until && tally.status == OK;
}

fn columns_to_admit() -> u32 {
    if handout.first < handout.end && atomicExchange(&streams[stream].is_wanted, 0u) == 0u {
        stop(true, MAX_SUPPORT);
        handout.turns = handout.end;
    }
    if cursor.phase == AWAIT && await_block() {
        cursor.phase = MEASURE;
    }
    return select(0u, min(request.block, request.until - tally.rounds), cursor.phase == MEASURE && has_rounds_left());
}

// Four terms of a row of the solve, with 0 past the last term. Loading them together overlaps their latency.
fn four_terms(first: u32, column: u32, joiner: u32, held: u32) -> vec4f {
    var terms = vec4f();
    for (var at = 0u; at < 4u; at++) {
        let term = min(first + at, held - 1u);
        let product = mul(plain(kernel, load(coordinate_at(term, joiner))), load(coordinate_at(term, column)));
        terms = vec4(terms.yzw, keep(product, first + at < held));
    }
    return terms;
}

fn subtract_in_turn(sum: f32, terms: vec4f) -> f32 {
    return sub(sub(sub(sub(sum, terms.x), terms.y), terms.z), terms.w);
}

// A column's coordinate along the row that has just joined.
fn solve_row(column: u32, joiner: u32, held: u32) -> f32 {
    var sum = load(recent_value_at(joiner, column));
    for (var term = 0u; term < held; term += 8u) {
        sum = subtract_in_turn(subtract_in_turn(sum, four_terms(term, column, joiner, held)), four_terms(term + 4u, column, joiner, held));
    }
    let carried = coordinate(sum, shared_delta);
    store(coordinate_at(held, column), carried);
    store(line_at(column, held), carried);
    return plain(kernel, carried);
}

fn add_slot(column: u32, held: u32, delta: f32) {
    arena[slot_at(held, EXAMPLE)] = recent_example(column);
    arena[slot_at(held, BORN)] = tally.rounds + column;
    store(factor_at(held, held), delta);
    store(line_at(column, held), div(delta, unit(kernel)));
    shared_delta = delta;
}

// All columns test their rows at once. The first row that joins settles all columns up to its own; later ones test again.
// Returns the number of settled columns, which is smaller if the fuel runs out, and the dictionary's new number of rows.
fn admit(column: u32, columns: u32, held_before: u32) -> vec2u {
    let example = recent_example(min(column, columns - 1u));
    let unprojected = geometry_of(kernel, rows[example].q);
    var p = load(score_at(0u, column));
    var settled = 0u;
    var held = held_before;
    // The number of coordinates in this column's line.
    var length = held;
    var spent = 0u;
    while settled < columns && (spent < request.fuel || settled == 0u) {
        var row = projected(unprojected, p);
        let novelty = novelty_of(row, held);
        let is_open = settled <= column && column < columns;
        if is_open && novelty.joins {
            atomicMax(&joiners, columns - column);
        }
        workgroupBarrier();
        if column == 0u {
            shared_joiner = columns - atomicExchange(&joiners, 0u);
        }
        let joiner = workgroupUniformLoad(&shared_joiner);
        if is_open && column <= joiner {
            if novelty.joins {
                add_slot(column, held, row.delta);
                row.p = row.direction.q;
            }
            length = held + u32(novelty.joins);
            write_note(column, Note(example, length, novelty, row));
        }
        workgroupBarrier();
        if joiner < columns {
            for (var slot = column; slot < held; slot += COLUMNS) {
                store(factor_at(held, slot), plain(kernel, load(coordinate_at(slot, joiner))));
            }
            if is_open && column > joiner {
                let z = solve_row(column, joiner, held);
                p = add(p, mul(z, z));
            }
            held++;
        }
        // Hardware only: the next joiner's coordinates are read from the arena, after other barriers.
        storageBarrier();
        settled = min(joiner + 1u, columns);
        // FXC takes `held` to differ between threads, and allows no barrier in a loop that depends on it.
        spent += (held_before + settled) / 4u + 16u;
    }
    // The streams read whole stripes of every line, so pad the line with zeros, which change nothing.
    for (var slot = length; slot < stripes_in(held) * STRIPE; slot++) {
        arena[line_at(column, slot)] = 0u;
    }
    return vec2(settled, held);
}

// Gives the streams as many turns as `handout.ration` allows, and at least one.
fn hand_out() {
    let runs = tally.support / CHAINS;
    let covariances = select(0u, 2u * (runs + 1u) * (tally.support + 2u), RULE_STATE == COVARIANCES);
    let cost = select(2u, 3u, HAS_VARIANCES) * runs + covariances + 32u;
    handout.first = handout.end;
    handout.end = min(handout.turns, handout.first + max(handout.ration / cost, 1u));
}

// Returns true if a block was opened. The caller must then look up the block's examples.
fn go_on() -> bool {
    // The next solve overwrites the lines, so it waits until the streams have been given their last turns.
    if handout.end < handout.turns {
        return false;
    }
    if !has_rounds_left() {
        report_finished();
    } else if cursor.phase == ROUND {
        if has_room_for_block() {
            open_block();
            await_block();
            cursor.phase = AWAIT;
            return true;
        }
        atomicStore(&progress.cramped, 1u);
    }
    return false;
}

@compute @workgroup_size(COLUMNS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, COLUMNS);
    stream = group.x;
    if thread == 0u {
        take_up_stream();
        handout = streams[stream].handout;
        atomicStore(&joiners, 0u);
        shared_task = vec2(columns_to_admit(), tally.support);
    }
    var task = workgroupUniformLoad(&shared_task);
    if PROJECTS && task.x > 0u {
        task = admit(thread, task.x, task.y);
    } else if thread < task.x {
        // Random features are laid out already, and no row joins.
        let example = arena[places.recent + thread];
        write_note(thread, Note(example, task.y, Novelty(), projected(geometry_of(kernel, rows[example].q), 1.0)));
    }
    if thread == 0u {
        if task.x > 0u {
            tally.rounds += task.x;
            tally.support = task.y;
            handout = Handout(handout.ration, 0u, 0u, task.x * request.outputs);
            cursor.phase = ROUND;
        }
        hand_out();
        shared_task.x = u32(go_on());
        streams[stream].handout = handout;
        put_down_stream();
    }
    if workgroupUniformLoad(&shared_task).x != 0u && thread < request.block {
        find_example(thread);
    }
    sign_off(thread);
}
