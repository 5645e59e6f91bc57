// The last stage of a dictionary's block: its streams run as linear learners on dense lines of coordinates.
// `src/backend/cpu/kernel/play.rs` is the twin.
//
// A turn has two halves. In one, each stream's 16 threads update its weights and sum its next score. In the other, the first
// threads judge the scores, one stream each, so that they fill a warp. Meanwhile later threads fetch the next round.
//import member_scales

// `contest` is saved here for a round whose turns span two dispatches.
struct Member { setting: Setting, max_support: u32, tally: Tally, contest: Contest }
struct Round { note: Note, example: Example }

// The first thread of the second warp.
const FIRST_HELPER = 32u;
// One pass over the weights serves both a round's update and the next round's score.
const FUSES = !HAS_CONTEST && RULE_WORDS == 0u;

@group(0) @binding(8) var<storage, read_write> members: array<Member>;

var<workgroup> chains: array<f32, THREADS>;
var<workgroup> peaks: array<f32, select(1u, THREADS, HAS_VARIANCES)>;
var<workgroup> updates: array<Update, MOST_SEATS>;
var<workgroup> rounds: array<Round, STAGED_LINES>;
var<workgroup> shared_turns: vec2u;

var<private> contest: Contest;

fn stage_round(column: u32, thread: u32) {
    if thread >= FIRST_HELPER {
        stage_line(column, thread - FIRST_HELPER, THREADS - FIRST_HELPER);
    }
    if thread == THREADS - 1u {
        let note = read_note(column);
        rounds[column % STAGED_LINES] = Round(note, examples[note.example]);
    }
}

fn add_terms(sum: f32, weights: vec4f, line: vec4f) -> f32 {
    let terms = mul4(weights, line);
    return add(add(add(add(sum, terms.x), terms.y), terms.z), terms.w);
}

fn sum_chain(turn: u32) -> f32 {
    var sum = 0.0;
    for (var stripe = 0u; stripe < stripes; stripe++) {
        sum = add_terms(sum, weights_of(turn % request.outputs, stripe), line_of(turn / request.outputs, stripe));
    }
    return sum;
}

// w += snap(step · z)
fn add_stripe(lane: u32, stripe: u32, step: f32, line: vec4f) -> vec4f {
    let weights = add4(weights_of(lane, stripe), snap4(mul4(vec4(step), line)));
    set_weights(lane, stripe, weights);
    return weights;
}

// Updates the weights and any totals. If `FUSES`, returns this thread's partial sum of the `next` round's score.
fn apply(update: Update, column: u32, next: u32) -> f32 {
    let step = mul(update.step, unit(kernel));
    let aged = mul(mul(update.step, from_count(update.age)), unit(kernel));
    var sum = 0.0;
    for (var stripe = 0u; stripe < stripes; stripe++) {
        let line = line_of(column, stripe);
        let weights = add_stripe(update.r, stripe, step, line);
        if FUSES {
            sum = add_terms(sum, weights, line_of(next, stripe));
        }
        if AVERAGES {
            add_stripe(request.outputs + update.r, stripe, aged, line);
        }
        if HAS_CONTEST {
            add_stripe(update.s, stripe, negate(step), line);
        }
        if HAS_CONTEST && AVERAGES {
            add_stripe(request.outputs + update.s, stripe, negate(aged), line);
        }
    }
    return sum;
}

fn four_chains(first: u32) -> vec4f {
    return vec4(chains[first], chains[first + 1u], chains[first + 2u], chains[first + 3u]);
}

fn sum_of_chains(of_seat: u32) -> f32 {
    let first = of_seat * CHAINS;
    let four = add4(add4(four_chains(first), four_chains(first + 8u)), add4(four_chains(first + 4u), four_chains(first + 12u)));
    return add(add(four.x, four.z), add(four.y, four.w));
}

// Enters the score of one output. The verdict is valid only after the last output.
fn take_turn(column: u32, output: u32, of_seat: u32) -> RoundInputs {
    let example = rounds[column % STAGED_LINES].example;
    let score = mul(snap_at(sum_of_chains(of_seat), LEAST_COEFFICIENT), unit(kernel));
    if output == 0u {
        contest = new_contest();
    }
    if HAS_CONTEST {
        contest = enter(contest, output, score, example);
    }
    let f = select(score, contest.f_r, HAS_CONTEST);
    let verdict = judge(example, request.outputs, f, contest);
    return RoundInputs(verdict, f, rounds[column % STAGED_LINES].note.row, contest.r != contest.s, Direction());
}

// All threads compute Σv together, for each stream whose judging thread asks for it.
fn measure_spread(judges: bool, is_wanted: bool, is_seated: bool, column: u32, thread: u32) -> Direction {
    if judges {
        updates[thread] = Update(keep(1.0, is_wanted), 0u, contest.r, contest.s, 0.0);
    }
    workgroupBarrier();
    var own = Direction();
    if is_seated && updates[seat].step != 0.0 {
        if RULE_STATE == COVARIANCES {
            own = spread_covariances(column, rounds[column % STAGED_LINES].note.held);
        }
        for (var changed = 0u; RULE_STATE != COVARIANCES && changed < count_changed(); changed++) {
            own = join_spreads(own, spread_output(select(updates[seat].r, updates[seat].s, changed > 0u), column));
        }
    }
    chains[thread] = own.q;
    peaks[thread] = own.largest;
    workgroupBarrier();
    var spread = Direction();
    if judges && is_wanted {
        spread.q = sum_of_chains(thread);
        for (var other = zero; other < CHAINS; other++) {
            spread.largest = max(spread.largest, peaks[thread * CHAINS + other]);
        }
    }
    return along_spread(spread, !HAS_CONTEST || contest.r != contest.s);
}

fn decide_update(column: u32, seen: RoundInputs) -> Update {
    let step = decide_on(rounds[column % STAGED_LINES].note.novelty, seen).step;
    if COUNTS_PREDICTIONS {
        return Update(keep(1.0, tally.status == OK), 0u, prediction_at(seen.verdict, contest), 0u, 0.0);
    }
    return Update(step, tally.rounds - 1u, contest.r, contest.s, rate_after(seen.verdict, abs(step), seen.spread.q));
}

// The counters are the first words after the weights.
fn count_prediction(place: u32) {
    let lane = request.outputs + place % request.outputs;
    let count = vec4(keep(1.0, chain == place / request.outputs), vec3(pin(0.0)));
    set_weights(lane, 0u, add4(weights_of(lane, 0u), count));
}

// The workgroup has `taken` streams, in its first seats.
fn play_turns(turns: vec2u, taken: u32, thread: u32) {
    let judges = thread < taken;
    let is_seated = seat < taken;
    if is_seated {
        open_weights();
    }
    // Each iteration judges the turn before `coming`, and scores `coming`. The first iteration has nothing to judge, and the
    // last one scores its turn again and discards the result.
    for (var coming = turns.x; coming <= turns.y; coming++) {
        let is_first = coming == turns.x;
        let turn = select(coming - 1u, coming, is_first);
        let next = min(coming, turns.y - 1u);
        let column = turn / request.outputs;
        let is_last = !is_first && turn % request.outputs + 1u == request.outputs;
        workgroupBarrier();
        if is_first || next / request.outputs > column {
            stage_round(next / request.outputs, thread);
        }
        var seen: RoundInputs;
        if judges && !is_first {
            seen = take_turn(column, turn % request.outputs, thread);
        }
        if HAS_VARIANCES && is_last {
            let may_move = tally.status == OK && (MOVES_WITHOUT_LOSS || seen.verdict.loss > 0.0);
            seen.spread = measure_spread(judges, may_move, is_seated, column, thread);
        }
        if judges {
            updates[thread] = Update();
            if is_last {
                updates[thread] = decide_update(column, seen);
            }
        }
        workgroupBarrier();
        let is_moved = is_seated && updates[seat].step != 0.0;
        if RULE_STATE == COVARIANCES {
            let held = select(0u, rounds[column % STAGED_LINES].note.held, is_moved);
            step_along_spread(updates[seat], held);
            workgroupBarrier();
            lessen_covariances(held);
        } else if is_moved && COUNTS_PREDICTIONS {
            count_prediction(updates[seat].r);
        } else if is_moved && RULE_WORDS > 0u {
            apply_scaled(updates[seat], column);
        } else if is_moved {
            chains[thread] = apply(updates[seat], column, next);
        }
        if is_seated && !(FUSES && is_moved) {
            chains[thread] = sum_chain(next);
        }
    }
    if is_seated {
        close_weights();
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, THREADS);
    places = streams[group.y].places;
    kernel = streams[group.y].kernel;
    maintenance = streams[group.y].maintenance;
    stripes = stripes_in(streams[group.y].tally.support);
    // This shader is compiled with and without `IS_CACHED`. Each form skips the dictionaries that the other form plays.
    let seats = select(0u, count_seats(), (places.is_cached != 0u) == IS_CACHED);
    let first = group.x * seats;
    let taken = min(seats, places.members - min(first, places.members));
    if thread == 0u {
        shared_turns = vec2(streams[group.y].handout.first, select(0u, streams[group.y].handout.end, taken > 0u));
    }
    let turns = workgroupUniformLoad(&shared_turns);
    if turns.x < turns.y {
        seat = thread / CHAINS;
        member = first + seat;
        chain = thread % CHAINS;
        let record = places.first_member + first + thread;
        if thread < taken {
            setting = members[record].setting;
            maintenance.max_support = members[record].max_support;
            tally = members[record].tally;
            contest = members[record].contest;
        }
        if (FORGETS || RULE_STATE == PROXIMAL) && seat < taken {
            seat_named = named_in(members[places.first_member + member].setting);
        }
        play_turns(turns, taken, thread);
        if thread < taken {
            members[record].tally = tidy_tally();
            if HAS_CONTEST {
                members[record].contest = contest;
            }
            if tally.status == OK {
                atomicStore(&streams[group.y].is_wanted, 1u);
            }
        }
    }
    sign_off(thread);
}
