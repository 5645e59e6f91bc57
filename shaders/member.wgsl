// The last stage of a dictionary's block: its streams, as linear learners on dense lines.
// `src/backend/cpu/kernel/play.rs` is the twin.
//import member_scales

// The contest is that of a round whose turns span two dispatches.
struct Member { setting: Setting, max_support: u32, tally: Tally, contest: Contest }

@group(0) @binding(8) var<storage, read_write> members: array<Member>;

var<workgroup> chains: array<f32, WORKGROUP>;
var<workgroup> peaks: array<f32, select(1u, WORKGROUP, HAS_VARIANCES)>;
var<workgroup> updates: array<Update, SEATS>;
var<workgroup> shared_turns: vec2u;

var<private> contest: Contest;

fn sum_chain(output: u32, column: u32, held: u32) -> f32 {
    var sum = 0.0;
    var at = first_weight(output);
    for (var slot = chain; slot < held; slot += CHAINS) {
        sum = add(sum, mul(load(at), load(line_at(column, slot))));
        at += run_stride();
    }
    return sum;
}

fn four_chains(first: u32) -> vec4f {
    return vec4(chains[first], chains[first + 1u], chains[first + 2u], chains[first + 3u]);
}

fn sum_of_chains(first: u32) -> f32 {
    let four = add4(add4(four_chains(first), four_chains(first + 8u)), add4(four_chains(first + 4u), four_chains(first + 12u)));
    return add(add(four.x, four.z), add(four.y, four.w));
}

// Takes in the score of one output. The verdict holds once that is the last.
fn take_turn(note: Note, output: u32, thread: u32) -> Encounter {
    let example = examples[note.example];
    let score = mul(snap_at(sum_of_chains(thread), LEAST_COEFFICIENT), unit(kernel));
    if output == 0u {
        contest = new_contest();
    }
    if HAS_CONTEST {
        contest = enter(contest, output, score, example);
    }
    let f = select(score, contest.f_r, HAS_CONTEST);
    let q = rows[note.example].q;
    let verdict = judge(example, request.outputs, f, contest);
    return Encounter(verdict, f, own_value(kernel, q), q > 0.0, note.novelty.p, contest.r != contest.s, Direction());
}

// All the threads measure Σv for the leaders that want it.
fn measure_spread(is_wanted: bool, column: u32, held: u32, thread: u32) -> Direction {
    if chain == 0u {
        updates[seat] = Update(keep(1.0, is_wanted), 0u, contest.r, contest.s, 0.0);
    }
    workgroupBarrier();
    let own = spread_chain(updates[seat], column, select(0u, held, updates[seat].step != 0.0));
    chains[thread] = own.q;
    peaks[thread] = own.largest;
    workgroupBarrier();
    var spread = Direction();
    if is_wanted {
        spread.q = sum_of_chains(thread);
        for (var other = 0u; other < CHAINS; other++) {
            spread.largest = max(spread.largest, peaks[thread + other]);
        }
    }
    return along_spread(spread, !HAS_CONTEST || contest.r != contest.s);
}

fn decide_update(note: Note, seen: Encounter) -> Update {
    let step = decide_on(note.novelty, seen).step;
    return Update(step, tally.rounds - 1u, contest.r, contest.s, rate_after(seen.verdict, abs(step), seen.spread.q));
}

fn add_to_weight(at: u32, step: f32, z: f32) {
    store(at, add(load(at), snap(mul(step, z))));
}

// w += snap(step · z), and likewise for the totals.
fn apply(update: Update, column: u32, held: u32) {
    let step = mul(update.step, unit(kernel));
    let aged = mul(mul(update.step, from_count(update.age)), unit(kernel));
    let totals = request.outputs * CHAINS;
    var at = vec2(first_weight(update.r), first_weight(update.s));
    for (var slot = chain; slot < held; slot += CHAINS) {
        let z = load(line_at(column, slot));
        add_to_weight(at.x, step, z);
        if AVERAGES {
            add_to_weight(at.x + totals, aged, z);
        }
        if HAS_CONTEST {
            add_to_weight(at.y, negate(step), z);
        }
        if HAS_CONTEST && AVERAGES {
            add_to_weight(at.y + totals, negate(aged), z);
        }
        at += run_stride();
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, WORKGROUP);
    places = streams[group.y].places;
    if thread == 0u {
        let first = streams[group.y].handout.first;
        shared_turns = vec2(first, select(first, streams[group.y].handout.end, group.x * SEATS < places.members));
    }
    let turns = workgroupUniformLoad(&shared_turns);
    seat = thread / CHAINS;
    member = group.x * SEATS + seat;
    chain = thread % CHAINS;
    let is_seated = member < places.members;
    let leads = is_seated && chain == 0u && turns.x < turns.y;
    let record = places.first_member + member;
    kernel = streams[group.y].kernel;
    maintenance = streams[group.y].maintenance;
    if leads {
        setting = members[record].setting;
        maintenance.max_support = members[record].max_support;
        tally = members[record].tally;
        contest = members[record].contest;
    }
    for (var turn = turns.x; turn < turns.y; turn++) {
        let column = turn / request.outputs;
        let note = read_note(column);
        chains[thread] = sum_chain(turn % request.outputs, column, select(0u, note.held, is_seated));
        workgroupBarrier();
        let is_last = turn % request.outputs + 1u == request.outputs;
        var seen: Encounter;
        if leads {
            seen = take_turn(note, turn % request.outputs, thread);
        }
        if HAS_VARIANCES && is_last {
            let may_move = tally.status == OK && (MOVES_WITHOUT_LOSS || seen.verdict.loss > 0.0);
            seen.spread = measure_spread(leads && may_move, column, note.held, thread);
        }
        if leads {
            updates[seat] = Update();
            if is_last {
                updates[seat] = decide_update(note, seen);
            }
        }
        workgroupBarrier();
        let moved = select(0u, note.held, is_seated && updates[seat].step != 0.0);
        if SCALES != UNSCALED {
            apply_scaled(updates[seat], column, moved);
        } else if moved > 0u {
            apply(updates[seat], column, moved);
        }
        if SCALES == COVARIANCES {
            workgroupBarrier();
            lessen_covariances(moved);
        }
    }
    if leads {
        members[record].tally = tidy_tally();
        members[record].contest = contest;
        if tally.status == OK {
            streams[group.y].handout.is_wanted = 1u;
        }
    }
    sign_off(thread);
}
