// The streams of a workgroup share one order, so they shuffle and fetch the rows of several rounds once, together.
//import order
//import packed

// The functions here must compile even where nothing is staged.
const STAGED_ROUNDS = max(STAGED, 1u);
const STAGED_VECTORS = HEAD_VECTORS + max(STAGED_QUADS, 1u) * QUAD_VECTORS;

var<workgroup> stage: array<vec4u, STAGED_ROUNDS * STAGED_VECTORS>;
// The offset of the current round's row in `stage`.
var<private> place: u32;

// Several threads share the copying of each round's vectors.
fn stage_rounds(order: Order, first: u32, count: u32, thread: u32) {
    const HELPERS = THREADS / STAGED_ROUNDS;
    let turn = thread / STAGED_ROUNDS;
    let own = thread % STAGED_ROUNDS;
    if own < count && turn < HELPERS {
        let example = example_at(order, first + own);
        let row = head_of(example).row;
        let base = own * STAGED_VECTORS;
        if turn == 0u {
            stage[base] = heads[HEAD_VECTORS * example];
            stage[base + 1u] = heads[HEAD_VECTORS * example + 1u];
        }
        for (var at = turn; at < min(quads_in(row), STAGED_QUADS) * QUAD_VECTORS; at += HELPERS) {
            stage[base + HEAD_VECTORS + at] = quads[row.start / 4u * QUAD_VECTORS + at];
        }
    }
}

fn staged_head(at: u32) -> Head {
    place = at * STAGED_VECTORS;
    return unpack_head(stage[place], stage[place + 1u]);
}

// Only the first `count` entries matter. Values are not read where all are 1.
struct Quad { slots: vec4u, values: vec4f, count: u32 }

fn quad_of(row: Row, at: u32) -> Quad {
    let count = select(4u, min(ROW_ENTRIES - 4u * at, 4u), ROW_ENTRIES > 0u);
    // The tail of a long row stays in storage.
    if STAGED > 0u && (!HAS_TAILS || at < STAGED_QUADS) {
        let first = place + HEAD_VECTORS + at * QUAD_VECTORS;
        return Quad(stage[first], bitcast<vec4f>(stage[first + QUAD_VECTORS - 1u]), count);
    }
    let first = (row.start / 4u + at) * QUAD_VECTORS;
    return Quad(quads[first], bitcast<vec4f>(quads[first + QUAD_VECTORS - 1u]), count);
}
