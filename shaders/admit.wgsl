// The third stage of a dictionary's block: novel rows join, and the rounds are laid out for `member.wgsl`. One workgroup
// a dictionary, one thread a round. `src/backend/cpu/kernel/dictionary.rs` is the twin.
//import block
//import dictionary

// The columns to admit now, if any, and the rows that the dictionary holds.
var<workgroup> shared_task: vec2u;
var<workgroup> joiners: atomic<u32>;
var<workgroup> shared_joiner: u32;
var<workgroup> shared_delta: f32;
var<workgroup> handout: Handout;

fn has_rounds_left() -> bool {
    return tally.rounds < request.until && tally.status == OK;
}

// A block is taken up once it is solved, and the streams have had all of the one before.
fn columns_to_admit() -> u32 {
    if handout.first < handout.end && handout.is_wanted == 0u {
        stop(true, MAX_SUPPORT);
        handout.turns = handout.end;
    }
    if cursor.phase == AWAIT && await_block() {
        cursor.phase = MEASURE;
    }
    let is_due = cursor.phase == MEASURE && handout.end == handout.turns && has_rounds_left();
    return select(0u, min(request.block, request.until - tally.rounds), is_due);
}

// z·z of a column. Its coordinates are copied to its line on the way.
fn measure(column: u32, held: u32) -> f32 {
    var p = 0.0;
    for (var slot = 0u; slot < held; slot++) {
        let carried = load(coordinate_at(slot, column));
        let z = plain(kernel, carried);
        store(line_at(column, slot), carried);
        p = add(p, mul(z, z));
    }
    return p;
}

// A column's coordinate along the row that has just joined.
fn solve_row(column: u32, joiner: u32, held: u32) -> f32 {
    var sum = load(recent_value_at(joiner, column));
    for (var term = 0u; term < held; term++) {
        sum = sub(sum, mul(plain(kernel, load(coordinate_at(term, joiner))), load(coordinate_at(term, column))));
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

// Every column tests its row at once. The first that joins settles all before it, and the later ones test again.
// Gives the columns that are settled, which are fewer if the fuel runs out, and the rows that are then held.
fn admit(column: u32, columns: u32, held_before: u32) -> vec2u {
    let example = recent_example(min(column, columns - 1u));
    let q = rows[example].q;
    var p = measure(column, select(0u, held_before, column < columns));
    var settled = 0u;
    var held = held_before;
    var spent = held;
    while settled < columns && (spent < request.fuel || settled == 0u) {
        let novelty = novelty_of(kernel, held, q, p);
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
            write_note(column, Note(example, held + u32(novelty.joins), novelty));
            if novelty.joins {
                add_slot(column, held, novelty.delta);
            }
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
        storageBarrier();
        settled = min(joiner + 1u, columns);
        spent += held + held / COLUMNS + 16u;
    }
    return vec2(settled, held);
}

// As many turns as the ration allows, and at least one.
fn hand_out() {
    let runs = tally.support / CHAINS;
    let covariances = select(0u, 2u * (runs + 1u) * (tally.support + 2u), SCALES == COVARIANCES);
    let cost = select(2u, 3u, HAS_VARIANCES) * runs + covariances + 32u;
    handout.first = handout.end;
    handout.end = min(handout.turns, handout.first + max(handout.ration / cost, 1u));
    handout.is_wanted = 0u;
}

// Says whether a block was opened, whose examples are then still to be found.
fn go_on() -> bool {
    if !has_rounds_left() {
        if handout.end == handout.turns {
            report_finished();
        }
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
    if task.x > 0u {
        task = admit(thread, task.x, task.y);
    }
    workgroupBarrier();
    if thread == 0u {
        if task.x > 0u {
            tally.rounds += task.x;
            tally.support = task.y;
            handout = Handout(handout.ration, 0u, 0u, task.x * request.outputs, 0u);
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
