// The phases of a linear round that can pause.
//import covariance
//import stream

const BEGIN = 0u;
const SCORE = 1u;
const MEASURE = 2u;
const SETTLE = 3u;
const UPDATE = 4u;

// How far a round has got.
struct Cursor {
    phase: u32,
    example: u32,
    option: u32,
    at: u32,
    f: f32,
    tau: f32,
    scale_rate: f32,
    contest: Contest,
    direction: Direction,
    merge: Merge,
    // The last `request.until` that this stream was counted as finished for.
    reported: u32,
}

var<private> cursor: Cursor;

fn count_options(example: Example) -> u32 {
    return select(request.outputs, example.rows, CANDIDATES);
}

fn enter_phase(phase: u32) {
    cursor.phase = phase;
    cursor.at = 0u;
}

fn begin(order: Order) {
    cursor.example = example_at(order, tally.rounds);
    cursor.option = 0u;
    cursor.f = 0.0;
    cursor.contest = new_contest();
    cursor.direction = Direction();
    enter_phase(SCORE);
}

fn score(head: Head) {
    while cursor.phase == SCORE {
        var row = head.row;
        if CANDIDATES {
            row = candidate(head.example, cursor.option);
        }
        let output = select(cursor.option, 0u, CANDIDATES);
        let end = afford(cursor.at, row.end - row.start);
        var f = cursor.f;
        for (var at = row.start + cursor.at; at < row.start + end; at++) {
            let entry = entry_at(at);
            f = add(f, mul(weight(entry.feature, output), entry.value));
        }
        cursor.f = f;
        cursor.at = end;
        if row.start + end == row.end {
            finish_option(head.example, row);
        }
        if fuel <= 0 {
            break;
        }
    }
}

fn finish_option(example: Example, row: Row) {
    if HAS_CONTEST {
        cursor.contest = enter(cursor.contest, cursor.option, cursor.f, example);
        cursor.f = 0.0;
    }
    cursor.at = 0u;
    cursor.option++;
    if cursor.option < count_options(example) {
        return;
    }
    if CANDIDATES {
        cursor.merge = start_difference(example, cursor.contest);
        enter_phase(MEASURE);
    } else if HAS_VARIANCES {
        enter_phase(MEASURE);
    } else {
        cursor.direction = along(row, cursor.contest);
        enter_phase(SETTLE);
    }
}

// Walks the difference of two candidates, to measure it or to add it. Returns whether the walk is finished.
fn walk_difference(example: Example) -> bool {
    let longest = candidate(example, example.rows - 1u).end - candidate(example, 0u).start;
    let end = afford(cursor.at, longest);
    let is_needed = cursor.phase == MEASURE || cursor.tau != 0.0;
    var merge = cursor.merge;
    for (var at = cursor.at; at < end && is_needed && has_more(merge); at++) {
        let entry = next_difference(&merge);
        if cursor.phase == MEASURE {
            cursor.direction = measure_difference(cursor.direction, entry);
        } else {
            update_entry(entry, 0u, cursor.tau);
        }
    }
    cursor.merge = merge;
    cursor.at = end;
    return end == longest;
}

// Visits each feature of a full Σ, to measure or to update. Returns whether the walk is finished.
fn walk_covariance(row: Row, is_needed: bool) -> bool {
    loop {
        let feature = cursor.at;
        fuel -= i32(select(feature, row.end - row.start, cursor.phase == MEASURE)) + 4;
        if is_needed && cursor.phase == MEASURE {
            cursor.direction = spread_feature(cursor.direction, row, feature);
        } else if is_needed {
            update_feature(feature, cursor.tau);
        }
        cursor.at++;
        if fuel <= 0 || cursor.at == request.features {
            break;
        }
    }
    return cursor.at == request.features;
}

// Accumulates Σv. With several classes `cursor.f` is free at this point, so it holds the V of the class to lower.
fn walk_variances(row: Row) -> bool {
    let end = afford(cursor.at, row.end - row.start);
    var raised = cursor.direction;
    var lowered = Direction(keep(cursor.f, HAS_CONTEST), 0.0, 0.0);
    for (var at = row.start + cursor.at; at < row.start + end; at++) {
        raised = spread_entry(raised, entry_at(at), cursor.contest.r);
        if HAS_CONTEST {
            lowered = spread_entry(lowered, entry_at(at), cursor.contest.s);
        }
    }
    let is_over = row.start + end == row.end;
    cursor.direction = join_spreads(raised, Direction(keep(lowered.q, is_over), 0.0, lowered.largest));
    cursor.f = select(cursor.f, lowered.q, HAS_CONTEST);
    cursor.at = end;
    return is_over;
}

fn verdict_of(example: Example) -> Verdict {
    return judge(example, count_options(example), cursor.f, cursor.contest);
}

fn measure(head: Head) {
    var is_over: bool;
    if CANDIDATES {
        is_over = walk_difference(head.example);
    } else if RULE_STATE == COVARIANCES {
        is_over = walk_covariance(head.row, may_move(verdict_of(head.example)));
    } else {
        is_over = walk_variances(head.row);
    }
    if is_over {
        let differ = !HAS_CONTEST || cursor.contest.r != cursor.contest.s;
        if CANDIDATES {
            cursor.direction = along_difference(cursor.direction);
        } else {
            cursor.direction = along_spread(cursor.direction, differ);
        }
        enter_phase(SETTLE);
    }
}

// Returns whether the update is finished.
fn update(head: Head) -> bool {
    scale_rate = cursor.scale_rate;
    if CANDIDATES {
        return walk_difference(head.example);
    } else if RULE_STATE == COVARIANCES {
        return walk_covariance(head.row, cursor.tau != 0.0);
    }
    let row = head.row;
    let end = afford(cursor.at, row.end - row.start);
    if cursor.tau != 0.0 {
        for (var at = row.start + cursor.at; at < row.start + end; at++) {
            let entry = entry_at(at);
            update_entry(entry, cursor.contest.r, cursor.tau);
            if HAS_CONTEST {
                update_entry(entry, cursor.contest.s, negate(cursor.tau));
            }
        }
    }
    cursor.at = end;
    return row.start + end == row.end;
}
