// The phases of a linear round that can pause.
//import candidates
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
    } else {
        cursor.direction = along(row, cursor.contest);
        enter_phase(SETTLE);
    }
}

// Walks the difference of two candidates, to measure it or to add it. Says whether the walk is over.
fn walk_difference(example: Example) -> bool {
    let longest = candidate(example, example.rows - 1u).end - candidate(example, 0u).start;
    let end = afford(cursor.at, longest);
    let is_needed = cursor.phase == MEASURE || cursor.tau != 0.0;
    var merge = cursor.merge;
    for (var at = cursor.at; at < end && is_needed && has_more(merge); at++) {
        let entry = next_difference(&merge);
        if cursor.phase == MEASURE {
            cursor.direction = lengthen(cursor.direction, entry);
        } else {
            update_entry(entry, 0u, cursor.tau);
        }
    }
    cursor.merge = merge;
    cursor.at = end;
    return end == longest;
}

// Says whether the update is over.
fn update(head: Head) -> bool {
    if CANDIDATES {
        return walk_difference(head.example);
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
