// Linear learners, one stream a thread; `src/backend/cpu/linear` is the twin.
//
// A round is a sequence of phases that can each pause when fuel runs out, so a row may be of any width. Fuel is
// charged whether or not a stream updates, which keeps the threads of one order on the same row.
//import merge
//import order
//import round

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
    // The last `job.until` that this stream was counted as finished for.
    reported: u32,
}

struct LinearStream { setting: Setting, order: Order, tally: Tally, cursor: Cursor }

@group(0) @binding(5) var<storage, read_write> streams: array<LinearStream>;
// Laid out [stream / width][output][feature][stream % width], so that neighbouring threads touch neighbouring words.
@group(0) @binding(6) var<storage, read_write> weights: array<f32>;

var<private> cursor: Cursor;
var<private> first_weight: u32;

fn weight_at(output: u32, feature: u32) -> u32 {
    return first_weight + (output * job.features + feature) * job.width;
}

// w += snap(τ x), and the same times the rounds before this one for the averaged function.
fn move_weight(output: u32, feature: u32, tau: f32, value: f32) {
    let at = weight_at(output, feature);
    weights[at] = tidy(add(weights[at], snap(mul(tau, value))));
    if AVERAGES {
        let total = weight_at(job.outputs + output, feature);
        weights[total] = tidy(add(weights[total], snap(mul(mul(tau, from_count(tally.rounds - 1u)), value))));
    }
}

fn count_options(example: Example) -> u32 {
    return select(job.outputs, example.rows, CANDIDATES);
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

fn score(example: Example) {
    while cursor.phase == SCORE {
        let row = rows[example.first_row + select(0u, cursor.option, CANDIDATES)];
        let output = select(cursor.option, 0u, CANDIDATES);
        let end = afford(cursor.at, row.end - row.start);
        var f = cursor.f;
        for (var at = row.start + cursor.at; at < row.start + end; at++) {
            let entry = entries[at];
            f = add(f, mul(weights[weight_at(output, entry.feature)], entry.value));
        }
        cursor.f = f;
        cursor.at = end;
        if row.start + end == row.end {
            finish_option(example, row);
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
        start_merge(example, MEASURE);
        return;
    }
    cursor.direction = Direction(row.q, row.inverse, row.largest);
    if HAS_CONTEST {
        cursor.direction = between_classes(cursor.direction, cursor.contest.r != cursor.contest.s);
    }
    enter_phase(SETTLE);
}

fn start_merge(example: Example, phase: u32) {
    let r = rows[example.first_row + cursor.contest.r];
    let s = rows[example.first_row + cursor.contest.s];
    cursor.merge = Merge(r.start, r.end, s.start, s.end);
    enter_phase(phase);
}

// Walks the difference of two candidates, to measure it or to add it. Says whether the walk is over.
fn walk_difference(example: Example) -> bool {
    let longest = rows[example.first_row + example.rows - 1u].end - rows[example.first_row].start;
    let end = afford(cursor.at, longest);
    let is_needed = cursor.phase == MEASURE || cursor.tau != 0.0;
    var merge = cursor.merge;
    for (var at = cursor.at; at < end && is_needed && has_more(merge); at++) {
        let pair = next_pair(&merge);
        let value = snap(sub(pair.a, pair.b));
        if cursor.phase == MEASURE {
            cursor.direction.q = add(cursor.direction.q, mul(value, value));
            cursor.direction.largest = max(cursor.direction.largest, abs(value));
        } else {
            move_weight(0u, pair.feature, cursor.tau, value);
        }
    }
    cursor.merge = merge;
    cursor.at = end;
    return end == longest;
}

// Says whether the update is over.
fn update(example: Example) -> bool {
    if CANDIDATES {
        return walk_difference(example);
    }
    let row = rows[example.first_row];
    let end = afford(cursor.at, row.end - row.start);
    if cursor.tau != 0.0 {
        for (var at = row.start + cursor.at; at < row.start + end; at++) {
            let entry = entries[at];
            move_weight(cursor.contest.r, entry.feature, cursor.tau, entry.value);
            if HAS_CONTEST {
                move_weight(cursor.contest.s, entry.feature, negate(cursor.tau), entry.value);
            }
        }
    }
    cursor.at = end;
    return row.start + end == row.end;
}

fn is_finished() -> bool {
    return cursor.phase == BEGIN && (tally.rounds >= job.until || tally.status != OK);
}

fn run_phases(order: Order) {
    fuel -= 4;
    if cursor.phase == BEGIN {
        begin(order);
    }
    let example = examples[cursor.example];
    score(example);
    if CANDIDATES && cursor.phase == MEASURE && walk_difference(example) {
        cursor.direction.inverse = keep(div(1.0, max(cursor.direction.q, LEAST_STEP)), cursor.direction.q > 0.0);
        enter_phase(SETTLE);
    }
    if cursor.phase == SETTLE {
        let verdict = judge(example, count_options(example), cursor.f, cursor.contest);
        let chosen = choose_step(verdict, cursor.direction, tally.rounds + 1u);
        cursor.tau = mul(verdict.sign, settle(verdict, chosen, cursor.direction));
        enter_phase(UPDATE);
        if CANDIDATES {
            start_merge(example, UPDATE);
        }
    }
    if cursor.phase == UPDATE && update(example) {
        enter_phase(BEGIN);
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let stream = id.x;
    if stream < job.streams {
        setting = streams[stream].setting;
        tally = streams[stream].tally;
        cursor = streams[stream].cursor;
        let order = streams[stream].order;
        first_weight = stream / job.width * job.width * job.outputs * job.features * (1u + u32(AVERAGES)) + stream % job.width;
        fuel = i32(job.fuel);
        while fuel > 0 && !is_finished() {
            run_phases(order);
        }
        if is_finished() && cursor.reported != job.until {
            cursor.reported = job.until;
            atomicAdd(&progress.finished, 1u);
        }
        streams[stream].tally = tidy_tally();
        streams[stream].cursor = cursor;
    }
    sign_off(thread);
}
