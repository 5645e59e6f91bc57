// The last stage of a dictionary's block: its streams, as linear learners on dense lines. A stream has one thread for each
// chain of its sums, and each thread keeps to its own weights. `src/backend/cpu/kernel/play.rs` is the twin.
//import dictionary

const SEATS = WORKGROUP / CHAINS;

// The contest is that of a round whose turns span two dispatches.
struct Member { setting: Setting, max_support: u32, tally: Tally, contest: Contest }
// The signed step, the rounds before it, and the outputs to raise and to lower.
struct Update { step: f32, age: u32, r: u32, s: u32 }

@group(0) @binding(8) var<storage, read_write> members: array<Member>;

var<workgroup> chains: array<f32, WORKGROUP>;
var<workgroup> updates: array<Update, SEATS>;
var<workgroup> shared_turns: vec2u;

var<private> kernel: Kernel;
var<private> contest: Contest;
var<private> member: u32;
var<private> chain: u32;

// Weights lie [run of slots][member][outputs, then any totals][chain], so a dictionary grows at their end.
fn first_weight(lane: u32) -> u32 {
    return places.weights + (member * lanes() + lane) * CHAINS + chain;
}

fn run_stride() -> u32 {
    return places.members * lanes() * CHAINS;
}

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

fn score_of(first: u32) -> f32 {
    let four = add4(add4(four_chains(first), four_chains(first + 8u)), add4(four_chains(first + 4u), four_chains(first + 12u)));
    return mul(snap_at(add(add(four.x, four.z), add(four.y, four.w)), LEAST_COEFFICIENT), unit(kernel));
}

// A round's last turn ends with its decision.
fn take_turn(note: Note, output: u32, score: f32) -> Update {
    let example = examples[note.example];
    if output == 0u {
        contest = new_contest();
    }
    if HAS_CONTEST {
        contest = enter(contest, output, score, example);
    }
    if output + 1u < request.outputs {
        return Update();
    }
    let f = select(score, contest.f_r, HAS_CONTEST);
    let q = rows[note.example].q;
    let verdict = judge(example, request.outputs, f, contest);
    let seen = Encounter(verdict, f, own_value(kernel, q), q > 0.0, note.novelty.p, contest.r != contest.s);
    let change = decide_on(note.novelty, seen);
    return Update(change.step, tally.rounds - 1u, contest.r, contest.s);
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
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    places = streams[group.y].places;
    if thread == 0u {
        let first = streams[group.y].handout.first;
        shared_turns = vec2(first, select(first, streams[group.y].handout.end, group.x * SEATS < places.members));
    }
    let turns = workgroupUniformLoad(&shared_turns);
    let seat = thread / CHAINS;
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
        if leads {
            updates[seat] = take_turn(note, turn % request.outputs, score_of(thread));
        }
        workgroupBarrier();
        if is_seated && updates[seat].step != 0.0 {
            apply(updates[seat], column, note.held);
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
