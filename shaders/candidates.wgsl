// The direction φ_r − φ_s between two candidates; `src/backend/cpu/linear/candidates.rs` is the twin.
//import merge
//import packed
//import step

fn start_difference(example: Example, contest: Contest) -> Merge {
    let r = candidate(example, contest.r);
    let s = candidate(example, contest.s);
    return Merge(r.start, r.end, s.start, s.end);
}

fn next_difference(merge: ptr<function, Merge>) -> Entry {
    let pair = next_pair(merge);
    return Entry(pair.feature, snap(sub(pair.a, pair.b)));
}

fn lengthen(direction: Direction, entry: Entry) -> Direction {
    return Direction(add(direction.q, mul(entry.value, entry.value)), 0.0, max(direction.largest, abs(entry.value)));
}

fn with_inverse(direction: Direction) -> Direction {
    return Direction(direction.q, keep(div(1.0, max(direction.q, LEAST_STEP)), direction.q > 0.0), direction.largest);
}
