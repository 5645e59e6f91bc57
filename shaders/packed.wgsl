// Rows as linear learners read them, four entries at a time; `src/backend/gpu/linear/packed.rs` is the twin.
//
// An entry names the slot of its weight in place of its feature. A row is padded with entries of the spare slot,
// whose weight is 0.
//import data
//import portable

const SPARE_SLOT = 0u;
// A quad is a vector of slots and then, unless every value is 1, a vector of values.
const QUAD_VECTORS = 2u - u32(ONES);
const HEAD_VECTORS = 2u;

@group(0) @binding(1) var<storage> quads: array<vec4u>;
@group(0) @binding(2) var<storage> heads: array<vec4u>;

// A row's header and, unless the task has candidates, its example.
struct Head { row: Row, example: Example }

fn unpack_head(size: vec4u, span: vec4u) -> Head {
    let sizes = bitcast<vec4f>(size);
    // An example's weight takes the place of 1/q.
    let inverse = select(sizes.y, div(1.0, max(sizes.x, LEAST_STEP)), WEIGHTED);
    let row = Row(span.x, span.y, sizes.x, keep(inverse, !WEIGHTED || sizes.x > 0.0), select(sizes.z, sizes.w, ONES), sizes.w);
    // `span.z` is the first mark or the label, by task. If all values are 1, the label is also in `size`, which saves a read.
    return Head(row, Example(0u, 1u, span.z, span.w, select(from_bits(span.z), sizes.z, ONES), sizes.y));
}

fn head_at(row: u32) -> Head {
    return unpack_head(heads[HEAD_VECTORS * row], heads[HEAD_VECTORS * row + 1u]);
}

// With candidates, the returned row is unused.
fn head_of(example: u32) -> Head {
    if CANDIDATES {
        return Head(Row(), examples[example]);
    }
    var head = head_at(example);
    if ROW_ENTRIES > 0u {
        head.row.start = example * 4u * quads_in(head.row);
    }
    return head;
}

fn candidate(example: Example, option: u32) -> Row {
    return head_at(example.first_row + option).row;
}

fn quads_in(row: Row) -> u32 {
    return (select(row.end - row.start, ROW_ENTRIES, ROW_ENTRIES > 0u) + 3u) / 4u;
}

fn entry_at(at: u32) -> Entry {
    let quad = at / 4u * QUAD_VECTORS;
    if ONES {
        return Entry(quads[quad][at % 4u], pin(1.0));
    }
    return Entry(quads[quad][at % 4u], from_bits(quads[quad + 1u][at % 4u]));
}
