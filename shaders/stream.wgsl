// A linear stream's place in a dispatch, and its step. The shader that imports this declares `streams`.
//import order
//import round
//import scaled

// The streams of one workgroup. The record of stream n holds the members of workgroup n.
struct Members { first: u32, size: u32 }
struct Seat { stream: u32, order: Order }

// A sentinel, because a flag would occupy one of NVIDIA's few predicate registers through all the rounds.
const NO_STREAM = 0xffffffffu;

@group(0) @binding(8) var<storage, read_write> tallies: array<Tally>;

// A thread with no stream still gets the workgroup's order, and counts as stopped.
fn take_seat(workgroup: u32, thread: u32) -> Seat {
    let members = streams[workgroup].members;
    let stream = members.first + min(thread, members.size - 1u);
    tally.status = OVERFLOW;
    // An idle thread may still read its column of the cache, which must not be one that another thread writes.
    column = thread;
    if thread < members.size {
        setting = streams[stream].setting;
        tally = tallies[stream];
        open_weights(stream);
    }
    return Seat(select(NO_STREAM, stream, thread < members.size), streams[stream].order);
}

fn leave_seat(seat: Seat) {
    if seat.stream != NO_STREAM {
        tallies[seat.stream] = tidy_tally();
        close_weights();
    }
}

fn along(row: Row, contest: Contest) -> Direction {
    let direction = Direction(row.q, row.inverse, row.largest);
    if HAS_CONTEST {
        return between_classes(direction, contest.r != contest.s);
    }
    return direction;
}

// Counts the round, and returns the step with its sign.
fn take_step(verdict: Verdict, direction: Direction) -> f32 {
    let tau = settle(verdict, choose_step(verdict, direction, 0.0), direction);
    if RULE_WORDS > 0u {
        scale_rate = rate_after(verdict, tau, direction.q);
    }
    return keep(select(mul(verdict.sign, tau), tau, HAS_CONTEST), RULE != EVALUATE);
}

// Call this after the step, which may have stopped the stream.
fn count_prediction(verdict: Verdict, contest: Contest) {
    if COUNTS_PREDICTIONS && tally.status == OK {
        set_extra(prediction_at(verdict, contest), add(extra(prediction_at(verdict, contest)), pin(1.0)));
    }
}
