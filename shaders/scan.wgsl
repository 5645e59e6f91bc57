// The last stage of a block: its rounds, one after another, one workgroup a stream.
// `src/backend/cpu/kernel/scan.rs` is the twin.
//
// The first thread leads: it judges rounds, and hands out slices of the passes that an update needs. It can pause
// between any two slices, so a support set may be of any size.
//import decision
//import passes

// Groups of items, and terms of each. No groups is a pause.
struct Slice { groups: vec2u, terms: vec2u, items: u32 }

var<workgroup> shared_slice: Slice;
var<private> stream: u32;
var<private> slack: f32;

fn score_of(output: u32) -> f32 {
    return mul(snap_at(load(score_at(output, cursor.next)), LEAST_COEFFICIENT), unit(kernel));
}

fn play_round() {
    let example = examples[recent_example(cursor.next)];
    if cursor.option == 0u {
        cursor.contest = new_contest();
    }
    if HAS_CONTEST {
        let end = afford(cursor.option, request.outputs);
        var contest = cursor.contest;
        for (var option = cursor.option; option < end; option++) {
            contest = enter(contest, option, score_of(option), example);
        }
        cursor.contest = contest;
        cursor.option = end % request.outputs;
        if end < request.outputs {
            return;
        }
    }
    let q = rows[example.first_row].q;
    let f = score_of(cursor.contest.r);
    let verdict = judge(example, request.outputs, f, cursor.contest);
    let p = keep(load(score_at(request.outputs, cursor.next)), PROJECTS);
    let change = decide(Encounter(verdict, f, own_value(kernel, q), q > 0.0, p, cursor.contest.r != cursor.contest.s));
    if tally.status != OK {
        return;
    }
    if REPRESENTATION == FORGETRON {
        slack = add(slack, keep(ALLOWANCE, verdict.mistake));
    }
    cursor.column = cursor.next;
    cursor.next++;
    cursor.step = change.step;
    cursor.joins = change.joins;
    cursor.delta = change.delta;
    cursor.row = cursor.rows;
    cursor.measured = cursor.rows;
    cursor.scored = select(cursor.rows, 0u, PROJECTS || DECAYS);
    cursor.is_pair = 1u;
    if change.step != 0.0 || AVERAGES || replaces() || DECAYS || REPRESENTATION == TIGHTER_BUDGET {
        cursor.phase = ACCUMULATE;
    }
}

fn has_room_for_block() -> bool {
    let most = min(min(maintenance.budget, maintenance.max_support), 1u << 30u) + 1u;
    let columns = select(0u, min(maintenance.window, tally.rounds + request.block), REPRESENTATION == TIGHTER_BUDGET);
    let has_horizon = places.horizon == 0u || tally.rounds + request.block <= places.horizon;
    return min(tally.support + request.block, most) <= places.capacity && columns <= places.table_width && has_horizon;
}

fn open_block() {
    cursor.rows = tally.support;
    cursor.start = tally.rounds;
    cursor.history = min(tally.rounds, maintenance.window - 1u);
    cursor.columns = request.block;
    cursor.next = 0u;
    cursor.phase = OPEN;
}

// The tile has done one more piece since the last dispatch of the scan. Says whether the block is ready.
fn await_block() -> bool {
    var block = streams[stream].block;
    block.pieces = min(block.pieces + 1u, tile_pieces());
    if block.is_awaited == 0u {
        block = Block(1u, cursor.rows, cursor.history, 0u, 0u, 0u);
    }
    let is_ready = block.pieces == tile_pieces() && (!PROJECTS || block.solved == block.rows);
    block.is_awaited = u32(!is_ready);
    streams[stream].block = block;
    return is_ready;
}

fn rescore_all() {
    cursor.measured = 0u;
    cursor.scored = 0u;
    cursor.is_pair = 0u;
}

fn best_of_leaders() -> u32 {
    let count = min(cursor.rows, WORKGROUP);
    fuel -= i32(count);
    var best = 0u;
    for (var item = 0u; item < count; item++) {
        best = lesser(best, arena[places.leaders + item]);
    }
    return best;
}

fn choose_victim() {
    if REPRESENTATION == RBP {
        cursor.victim = random_slot(order, tally.rounds, tally.support);
    } else {
        cursor.victim = best_of_leaders();
    }
    if REPRESENTATION == FORGETRON {
        let margin = mul(label_of(arena[slot_at(cursor.victim, EXAMPLE)]), load(slot_at(cursor.victim, STATISTIC)));
        let shrunk = shrinking(abs(load(weight_at(cursor.victim, 0u))), margin, slack);
        cursor.figure = shrunk.phi;
        slack = shrunk.slack;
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

// Goes on to the next row of L that has an entry past its new diagonal, and says whether there is one.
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

// The leader's own work at the end of a pass. Gives the next phase.
fn conclude_pass() -> u32 {
    switch cursor.phase {
        case OBSERVE: { if cursor.step == 0.0 { return select(ROUND, SCORE, DECAYS); } }
        case MOST_USED: { if cursor.joins != 0u && replaces() { cursor.figure = load(slot_at(best_of_leaders(), STATISTIC)); } }
        case JOIN: { if cursor.joins != 0u { add_slot(); } }
        case ENROL: { if cursor.rows <= maintenance.budget { return SOLVE; } }
        case SUBSTITUTE: {
            if PROJECTS && cursor.row > 1u {
                cursor.row--;
                return SUBSTITUTE;
            }
        }
        case LEAST: { choose_victim(); }
        case MOVE, ROTATE: { return select(SHIFT, ROTATE, next_pivot()); }
        case SHIFT: {
            cursor.rows--;
            cursor.row = cursor.victim;
            rescore_all();
        }
        case SOLVE: {
            if PROJECTS && cursor.row + 1u < cursor.rows {
                cursor.row++;
                return SOLVE;
            }
        }
        case SCORE: { return ROUND; }
        default: {}
    }
    return cursor.phase + 1u;
}

// As many whole groups as the fuel allows, or else some of the terms of one.
fn cut_slice(size: Size) -> Slice {
    let first = max(cursor.depth, size.base);
    let cost = size.depth - size.base + select(2u, 64u, cursor.phase == OPEN);
    let affordable = select(0u, u32(fuel) / cost, first == size.base);
    let groups = clamp(affordable, 1u, (size.items + WORKGROUP - 1u) / WORKGROUP - cursor.group);
    let end = min(size.depth, first + u32(fuel));
    let slice = Slice(vec2(cursor.group, cursor.group + groups), vec2(first, end), size.items);
    fuel -= i32(groups * min(cost, u32(fuel)));
    cursor.depth = select(end, 0u, end == size.depth);
    cursor.group += select(0u, groups, end == size.depth);
    return slice;
}

fn lead() -> Slice {
    for (; fuel > 0; fuel -= 2) {
        if cursor.phase == AWAIT {
            if !await_block() {
                break;
            }
            rescore_all();
            cursor.phase = MEASURE;
        } else if cursor.phase != ROUND {
            let size = size_of_pass();
            if cursor.group * WORKGROUP < size.items {
                return cut_slice(size);
            }
            cursor.group = 0u;
            cursor.phase = conclude_pass();
        } else if tally.rounds >= request.until || tally.status != OK {
            if cursor.reported != request.until + 1u {
                cursor.reported = request.until + 1u;
                atomicAdd(&progress.finished, 1u);
            }
            break;
        } else if cursor.next < cursor.columns {
            play_round();
        } else if has_room_for_block() {
            open_block();
        } else {
            atomicStore(&progress.cramped, 1u);
            break;
        }
    }
    return Slice();
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    stream = group.x;
    places = streams[stream].places;
    kernel = streams[stream].kernel;
    maintenance = streams[stream].maintenance;
    order = streams[stream].order;
    if thread == 0u {
        setting = streams[stream].setting;
        tally = streams[stream].tally;
        slack = streams[stream].slack;
        cursor = streams[stream].cursor;
        fuel = i32(request.fuel);
    }
    loop {
        if thread == 0u {
            shared_slice = lead();
        }
        storageBarrier();
        let slice = workgroupUniformLoad(&shared_slice);
        if slice.groups.y == 0u {
            break;
        }
        for (var item = slice.groups.x * WORKGROUP + thread; item < min(slice.groups.y * WORKGROUP, slice.items); item += WORKGROUP) {
            run_item(item, slice.terms);
        }
        storageBarrier();
        workgroupBarrier();
    }
    if thread == 0u {
        streams[stream].tally = tidy_tally();
        streams[stream].slack = tidy(slack);
        streams[stream].cursor = cursor;
    }
    sign_off(thread);
}
