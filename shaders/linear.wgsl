// Linear learners, one stream per thread, in whole rounds; `src/backend/cpu/linear` is the twin.
//
// `src/backend/gpu/linear/fit.rs` fits the constants to the data and the device.
//import products
//import stream

struct LinearStream { setting: Setting, order: Order, members: Members }

@group(0) @binding(5) var<storage, read_write> streams: array<LinearStream>;

fn direction_of(row: Row, contest: Contest, verdict: Verdict) -> Direction {
    if !HAS_VARIANCES {
        return along(row, contest);
    } else if !may_move(verdict) {
        return Direction();
    } else if HAS_CONTEST {
        return along_spread(join_spreads(spread_row(row, contest.r), spread_row(row, contest.s)), contest.r != contest.s);
    }
    return along_spread(spread_row(row, 0u), true);
}

fn one_score_round(example: Example, row: Row) {
    let verdict = judge(example, 1u, score(row, 0u), Contest());
    let tau = take_step(verdict, direction_of(row, Contest(), verdict));
    if tau != 0.0 {
        update(row, 0u, tau);
    }
}

fn classes_round(example: Example, row: Row) {
    const IN_FOURS = OUTPUTS / 4u * 4u;
    var contest = new_contest();
    for (var first = 0u; first < IN_FOURS; first += 4u) {
        let f = four_scores(row, first);
        contest = enter(contest, first, f.x, example);
        contest = enter(contest, first + 1u, f.y, example);
        contest = enter(contest, first + 2u, f.z, example);
        contest = enter(contest, first + 3u, f.w, example);
    }
    for (var output = IN_FOURS; output < OUTPUTS; output++) {
        contest = enter(contest, output, score(row, output), example);
    }
    let verdict = judge(example, OUTPUTS, 0.0, contest);
    let tau = take_step(verdict, direction_of(row, contest, verdict));
    count_prediction(verdict, contest);
    if tau != 0.0 {
        update(row, contest.r, tau);
        update(row, contest.s, negate(tau));
    }
}

fn candidates_round(example: Example) {
    var contest = new_contest();
    for (var option = 0u; option < example.rows; option++) {
        contest = enter(contest, option, score(candidate(example, option), 0u), example);
    }
    let verdict = judge(example, example.rows, 0.0, contest);
    let difference = start_difference(example, contest);
    var direction = Direction();
    for (var merge = difference; may_move(verdict) && has_more(merge);) {
        direction = measure_difference(direction, next_difference(&merge));
    }
    let tau = take_step(verdict, along_difference(direction));
    for (var merge = difference; tau != 0.0 && has_more(merge);) {
        update_entry(next_difference(&merge), 0u, tau);
    }
}

fn play(head: Head) {
    if CANDIDATES {
        candidates_round(head.example);
    } else if HAS_CONTEST {
        classes_round(head.example, head.row);
    } else {
        one_score_round(head.example, head.row);
    }
}

fn play_staged_rows(order: Order, thread: u32) {
    for (var left = request.until - request.start; left > 0u; left -= min(left, STAGED_ROUNDS)) {
        let count = min(left, STAGED_ROUNDS);
        stage_rounds(order, request.until - left, count, thread);
        workgroupBarrier();
        for (var at = 0u; at < count; at++) {
            // A stopped stream never updates, but its thread must not read another stream's storage.
            if ALL_CACHED || tally.status == OK {
                play(staged_head(at));
            }
        }
        workgroupBarrier();
    }
}

fn play_own_rows(order: Order) {
    var example = example_at(order, request.start);
    for (var done = request.start; (done < request.until) & (tally.status == OK); done++) {
        let head = head_of(example);
        // Computing the next shuffled position here hides the latency of loading the head.
        example = example_at(order, done + 1u);
        play(head);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, THREADS);
    let seat = take_seat(group.x, thread);
    if STAGED > 0u {
        play_staged_rows(seat.order, thread);
    } else {
        play_own_rows(seat.order);
    }
    leave_seat(seat);
    sign_off(thread);
}
