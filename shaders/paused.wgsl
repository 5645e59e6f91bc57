// Linear learners whose rounds are too long for one dispatch, or that have a full Σ. `linear.wgsl` runs all others.
//
// A round is a sequence of phases that can each pause when fuel runs out, so a row may be of any width. Fuel is
// charged whether or not a stream updates, which keeps the threads of one order on the same row.
//import phases

struct PausedStream { setting: Setting, order: Order, members: Members, cursor: Cursor }

@group(0) @binding(5) var<storage, read_write> streams: array<PausedStream>;

fn is_finished() -> bool {
    return cursor.phase == BEGIN && (tally.rounds >= request.until || tally.status != OK);
}

fn run_phases(order: Order) {
    fuel -= 4;
    if cursor.phase == BEGIN {
        begin(order);
    }
    let head = head_of(cursor.example);
    let example = head.example;
    score(head);
    if (CANDIDATES || HAS_VARIANCES) && cursor.phase == MEASURE {
        measure(head);
    }
    if cursor.phase == SETTLE {
        let verdict = verdict_of(example);
        cursor.tau = take_step(verdict, cursor.direction);
        cursor.scale_rate = scale_rate;
        count_prediction(verdict, cursor.contest);
        enter_phase(UPDATE);
        if CANDIDATES {
            cursor.merge = start_difference(example, cursor.contest);
        }
    }
    if cursor.phase == UPDATE && update(head) {
        enter_phase(BEGIN);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, THREADS);
    let seat = take_seat(group.x, thread);
    if seat.stream != NO_STREAM {
        cursor = streams[seat.stream].cursor;
        fuel = i32(request.fuel);
        while fuel > 0 && !is_finished() {
            run_phases(seat.order);
        }
        if is_finished() && cursor.reported != request.until {
            cursor.reported = request.until;
            atomicAdd(&progress.finished, 1u);
        }
        streams[seat.stream].cursor = cursor;
    }
    leave_seat(seat);
    sign_off(thread);
}
