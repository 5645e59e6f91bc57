// A support set that rows join by their novelty alone; `src/learner/decision.rs` is the twin.
//import arena
//import decision

struct Novelty { joins: bool, floor_decided: bool }

// Tests a row that has been projected onto the dictionary's `held` rows.
fn novelty_of(row: Geometry, held: u32) -> Novelty {
    let away = select(row.delta, mul(pin(SQRT_2), row.delta), HAS_CONTEST);
    // Past the largest `max_support`, every stream has stopped.
    let is_new = away > maintenance.eta && held < maintenance.budget && held <= maintenance.max_support;
    let joins = is_new && row.delta > mul(pin(FLOOR), root(row.direction.q));
    return Novelty(joins, is_new && !joins);
}

// One stream's part of the round.
fn decide_on(novelty: Novelty, seen: RoundInputs) -> Change {
    stop(novelty.joins && tally.support >= maintenance.max_support, MAX_SUPPORT);
    let change = decide(seen);
    tally.support += u32(novelty.joins && tally.status == OK);
    tally.support = select(tally.support, maintenance.budget, !PROJECTS && tally.status == OK);
    tally.floor_decisions += u32(novelty.floor_decided && tally.status == OK);
    return change;
}

// What a dictionary records about each round for its streams. If the row joins, `held` and `row.p` describe the state after.
struct Note { example: u32, held: u32, novelty: Novelty, row: Geometry }

fn write_note(column: u32, note: Note) {
    let at = places.notes + NOTE_WORDS * column;
    arena[at] = note.example;
    arena[at + 1u] = note.held;
    arena[at + 2u] = u32(note.novelty.joins) + 2u * u32(note.novelty.floor_decided) + 4u * u32(note.row.is_faint);
    store(at + 3u, note.row.direction.q);
    store(at + 4u, note.row.direction.inverse);
    store(at + 5u, note.row.direction.largest);
    store(at + 6u, note.row.p);
    store(at + 7u, note.row.delta);
}

fn read_note(column: u32) -> Note {
    let at = places.notes + NOTE_WORDS * column;
    let flags = arena[at + 2u];
    let direction = Direction(load(at + 3u), load(at + 4u), load(at + 5u));
    let row = Geometry(direction, (flags & 4u) != 0u, load(at + 6u), load(at + 7u));
    return Note(arena[at], arena[at + 1u], Novelty((flags & 1u) != 0u, (flags & 2u) != 0u), row);
}
