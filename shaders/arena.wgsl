// Where kernel streams keep their state and their work on a block; `src/backend/gpu/kernel/arena.rs` is the twin.
//import cursor
//import kernel
//import order
//import rows
//import setting
//import tally

// Offsets into the arena, and the capacities of its parts.
struct Places {
    capacity: u32,
    table_width: u32,
    horizon: u32,
    slots: u32,
    weights: u32,
    factor: u32,
    table: u32,
    totals: u32,
    retired: u32,
    recent: u32,
    values: u32,
    recent_values: u32,
    coordinates: u32,
    scores: u32,
    sums: u32,
    keys: u32,
    leaders: u32,
    lines: u32,
    notes: u32,
    // The number of streams on a dictionary, and the index of the first one's record.
    members: u32,
    first_member: u32,
    // Set if those streams' weights fit in workgroup memory.
    is_cached: u32,
}

// The solve's progress: the rows that are finished, and the terms already subtracted from the next panel of rows.
struct Solved { rows: u32, terms: u32 }

// What the three stages tell each other about a block.
struct Block {
    // Set while the scan waits for the tile and the solve.
    is_awaited: u32,
    // Rows in the support set, and the rounds before the block that the tile also covers.
    rows: u32,
    history: u32,
    // The number of finished pieces of the tile. A piece is one part of the features for one band of rows.
    pieces: u32,
    solved: Solved,
}

// The work that a dictionary gives its streams. A turn scores one output in one round of a block.
struct Handout {
    // The loop iterations that a thread may spend on turns in one dispatch.
    ration: u32,
    // The range of turns for this dispatch, and the number of turns in the whole block.
    first: u32,
    end: u32,
    turns: u32,
}

// A stream with its own support set, or a dictionary.
struct KernelStream {
    setting: Setting,
    kernel: Kernel,
    maintenance: Maintenance,
    order: Order,
    places: Places,
    tally: Tally,
    slack: f32,
    handout: Handout,
    // Set by any stream on the dictionary that has not stopped.
    is_wanted: atomic<u32>,
    block: Block,
    // The solve writes its progress here, because its other workgroups may still have to read `block`.
    solved: Solved,
    cursor: Cursor,
}

@group(0) @binding(5) var<storage, read_write> streams: array<KernelStream>;
// Threads pass results to each other here. Vulkan needs the coherent attribute for that; Metal and DX12 promise it anyway.
@coherent @group(0) @binding(6) var<storage, read_write> arena: array<u32>;

var<private> places: Places;

// The words of a slot.
const EXAMPLE = 0u;
const BORN = 1u;
const STATISTIC = 2u;
const SLOT_WORDS = 3u;

fn tile_pieces() -> u32 { return request.bands * request.parts; }

// A lane for each output, and further lanes for the averaged function and for the rule state.
fn lanes() -> u32 { return request.outputs * select(1u + u32(AVERAGES) + RULE_WORDS, WORDS_PER_WEIGHT, IS_SHARED); }

fn load(at: u32) -> f32 { return from_bits(arena[at]); }
fn store(at: u32, value: f32) { arena[at] = bits_of(value); }

fn slot_at(slot: u32, word: u32) -> u32 { return places.slots + slot * SLOT_WORDS + word; }
fn weight_at(slot: u32, output: u32) -> u32 { return places.weights + slot * request.outputs + output; }
// Each total is followed by its rounding error.
fn total_at(slot: u32, output: u32) -> u32 { return places.totals + 2u * (slot * request.outputs + output); }
fn retired_at(slot: u32, output: u32) -> u32 { return places.retired + arena[slot_at(slot, BORN)] * request.outputs + output; }
fn factor_at(row: u32, column: u32) -> u32 { return places.factor + row * (row + 1u) / 2u + column; }
fn table_at(slot: u32, column: u32) -> u32 { return places.table + slot * places.table_width + column; }

// These arrays have a column for each round of the block, so that neighbouring threads touch neighbouring words.
fn value_at(slot: u32, column: u32) -> u32 { return places.values + slot * COLUMNS + column; }
fn recent_value_at(recent: u32, column: u32) -> u32 { return places.recent_values + recent * COLUMNS + column; }
fn coordinate_at(slot: u32, column: u32) -> u32 { return places.coordinates + slot * COLUMNS + column; }
// A projection's p follows the scores of the outputs. A dictionary stores only p.
fn score_at(output: u32, column: u32) -> u32 { return places.scores + output * COLUMNS + column; }

fn stripes_in(rows: u32) -> u32 { return (rows + STRIPE - 1u) / STRIPE; }
// A dictionary also stores each round's carried coordinates as a contiguous line of whole stripes, for its streams to read.
fn line_at(column: u32, slot: u32) -> u32 { return places.lines + column * stripes_in(places.capacity) * STRIPE + slot; }

// A tile has a line for each support row, and then for each recent round.
fn example_of_line(block: Block, line: u32) -> u32 {
    return arena[select(places.recent + line - block.rows, slot_at(line, EXAMPLE), line < block.rows)];
}

fn tile_at(block: Block, line: u32, column: u32) -> u32 {
    return select(recent_value_at(line - block.rows, column), value_at(line, column), line < block.rows);
}

// The last step of a row of a triangular solve.
fn coordinate(residual: f32, diagonal: f32) -> f32 {
    return snap(cap(div(residual, diagonal), MOST_COORDINATE));
}
