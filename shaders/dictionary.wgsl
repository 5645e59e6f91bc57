// A support set that rows join by their novelty alone; `src/learner/dictionary.rs` is the twin.
//import arena
//import decision

struct Novelty { joins: bool, floor_decided: bool, delta: f32, p: f32 }

fn novelty_of(kernel: Kernel, held: u32, q: f32, p: f32) -> Novelty {
    let own = visible(own_value(kernel, q), q > 0.0);
    let delta = root(max(sub(own, p), 0.0));
    let away = select(delta, mul(pin(SQRT_2), delta), HAS_CONTEST);
    // Past the largest `max_support` no stream is left.
    let is_new = away > maintenance.eta && held < maintenance.budget && held <= maintenance.max_support;
    let joins = is_new && delta > mul(pin(FLOOR), root(own));
    return Novelty(joins, is_new && !joins, delta, select(p, own, joins));
}

// One stream's part of the round.
fn decide_on(novelty: Novelty, seen: Encounter) -> Change {
    stop(novelty.joins && tally.support >= maintenance.max_support, MAX_SUPPORT);
    let change = decide(seen);
    tally.support += u32(novelty.joins && tally.status == OK);
    tally.floor_decisions += u32(novelty.floor_decided && tally.status == OK);
    return change;
}

// What a dictionary notes of each round for its streams. `held` counts a row that joins.
struct Note { example: u32, held: u32, novelty: Novelty }

fn write_note(column: u32, note: Note) {
    let at = places.notes + NOTE_WORDS * column;
    arena[at] = note.example;
    arena[at + 1u] = note.held;
    arena[at + 2u] = u32(note.novelty.joins) + 2u * u32(note.novelty.floor_decided);
    store(at + 3u, note.novelty.p);
}

fn read_note(column: u32) -> Note {
    let at = places.notes + NOTE_WORDS * column;
    return Note(arena[at], arena[at + 1u], Novelty(arena[at + 2u] == 1u, arena[at + 2u] == 2u, 0.0, load(at + 3u)));
}

// A round's carried coordinates lie side by side here.
fn line_at(column: u32, slot: u32) -> u32 {
    return places.lines + column * places.capacity + slot;
}
