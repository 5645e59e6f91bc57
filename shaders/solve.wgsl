// The second stage of a projection's block: Z = L⁻¹K. `src/backend/cpu/kernel/solve.rs` is the twin.
//
// A workgroup solves one strip of the block's columns. A panel of the strip's rows stays in registers, four rows in each
// thread, while tiles of L and of the solved Z pass through workgroup memory.
//
// Streams with their own support sets are many, so each has a single strip of all 64 columns. Dictionaries are few, and
// would leave most of a large card idle, so each has 16 strips. Their solve also sums p = z·z, and writes their lines.
//import arena

const STRIP = select(COLUMNS, COLUMNS / DICTIONARY_STRIPS, IS_SHARED);
// The columns of one thread, and the threads across and down a panel.
const WIDTH = select(4u, 1u, IS_SHARED);
const ACROSS = STRIP / WIDTH;
const DOWN = select(16u, 32u, IS_SHARED);
const PANEL = 4u * DOWN;
// The terms in a tile.
const TERMS = 16u;

// [term][four rows]. The spare entry spreads a term's neighbours over the memory's banks.
var<workgroup> factor_tile: array<array<vec4f, DOWN + 1u>, TERMS>;
// [term][thread across][its columns]
var<workgroup> known_tile: array<array<array<f32, WIDTH>, ACROSS>, TERMS>;
var<workgroup> shared_block: Block;

// Four rows of each of this thread's columns.
var<private> sums: array<vec4f, WIDTH>;
var<private> support_rows: u32;
var<private> kernel: Kernel;
var<private> down: u32;
var<private> across: u32;
var<private> first_column: u32;
// For a dictionary: z·z, summed by the bottom thread of each column.
var<private> p: f32;

// A paused panel has saved its sums in place of its coordinates. Rows past the end are read from the kernel
// values, which no thread writes.
fn load_sum(row: u32, column: u32, is_resumed: bool) -> f32 {
    let first = select(places.values, places.coordinates, is_resumed && row < support_rows);
    return load(first + min(row, support_rows - 1u) * COLUMNS + column);
}

fn start_panel(row: u32, is_resumed: bool) {
    for (var own = 0u; own < WIDTH; own++) {
        let column = first_column + own;
        sums[own] = vec4(
            load_sum(row, column, is_resumed),
            load_sum(row + 1u, column, is_resumed),
            load_sum(row + 2u, column, is_resumed),
            load_sum(row + 3u, column, is_resumed),
        );
    }
}

fn pause_panel(row: u32) {
    for (var at = zero; at < 4u && row + at < support_rows; at++) {
        for (var own = 0u; own < WIDTH; own++) {
            let sum = sums[own];
            store(coordinate_at(row + at, first_column + own), sum[at]);
        }
    }
}

// One term of four rows of L, the diagonal included. Above the diagonal or past the last row it gives some other entry,
// which reaches only sums that are never used.
fn below_diagonal(row: u32, term: u32) -> vec4f {
    let at = min(factor_at(row, term) + row * vec4(0u, 1u, 2u, 3u) + vec4(0u, 1u, 3u, 6u), vec4(factor_at(support_rows, 0u) - 1u));
    return vec4(load(at.x), load(at.y), load(at.z), load(at.w));
}

fn load_tiles(panel: u32, terms: u32, thread: u32) {
    for (var turn = 0u; turn < TERMS / ACROSS; turn++) {
        let quad = thread / TERMS + turn * (DOWN * ACROSS / TERMS);
        factor_tile[thread % TERMS][quad] = below_diagonal(panel + 4u * quad, terms + thread % TERMS);
    }
    if terms < panel && down < TERMS {
        for (var own = 0u; own < WIDTH; own++) {
            known_tile[down][across][own] = load(coordinate_at(terms + down, first_column + own));
        }
    }
}

// This corrupts the sum of a row that is already solved, but that sum is never used again.
fn subtract(term: u32) {
    let entries = factor_tile[term][down];
    for (var own = 0u; own < WIDTH; own++) {
        sums[own] = sub4(sums[own], mul4(entries, vec4(known_tile[term][across][own])));
    }
}

// Solves this thread's four rows, which are the tile's terms from `first` on. Every other thread waits for this.
fn finish_rows(first: u32) {
    for (var at = zero; at < 4u; at++) {
        let entries = factor_tile[first + at][down];
        for (var own = 0u; own < WIDTH; own++) {
            let sum = sums[own];
            known_tile[first + at][across][own] = coordinate(sum[at], entries[at]);
        }
        subtract(first + at);
    }
}

// Stores a tile that has just been solved, starting at row `first`.
fn store_tile(first: u32) {
    let count = min(TERMS, support_rows - first);
    if down < count {
        for (var own = 0u; own < WIDTH; own++) {
            store(coordinate_at(first + down, first_column + own), known_tile[down][across][own]);
        }
        if IS_SHARED {
            store(line_at(first_column, first + down), known_tile[down][across][0]);
        }
    }
    if IS_SHARED && down == DOWN - 1u {
        for (var term = 0u; term < TERMS; term++) {
            let z = plain(kernel, keep(known_tile[term][across][0], term < count));
            p = add(p, mul(z, z));
        }
    }
}

// Subtracts a tile of terms from the panel that starts at row `panel`. Terms inside the panel are solved for first.
fn take_terms(panel: u32, terms: u32, thread: u32) {
    load_tiles(panel, terms, thread);
    workgroupBarrier();
    for (var quad = 0u; quad < TERMS; quad += 4u) {
        if terms >= panel {
            if panel + 4u * down == terms + quad {
                finish_rows(quad);
            }
            workgroupBarrier();
        }
        subtract(quad);
        subtract(quad + 1u);
        subtract(quad + 2u);
        subtract(quad + 3u);
    }
    if terms >= panel {
        store_tile(terms);
    }
    workgroupBarrier();
}

@compute @workgroup_size(DOWN * ACROSS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, DOWN * ACROSS);
    if thread == 0u {
        shared_block = streams[group.x].block;
    }
    let block = workgroupUniformLoad(&shared_block);
    places = streams[group.x].places;
    kernel = streams[group.x].kernel;
    support_rows = block.rows;
    down = thread / ACROSS;
    across = thread % ACROSS;
    first_column = group.y * STRIP + across * WIDTH;
    let sums_p = IS_SHARED && down == DOWN - 1u;
    if sums_p {
        p = keep(load(score_at(0u, first_column)), block.solved.rows > 0u);
    }
    var solved = block.solved;
    var spent = 0u;
    while block.is_awaited != 0u && block.pieces + 1u >= tile_pieces() && solved.rows < block.rows && spent < request.fuel {
        start_panel(solved.rows + 4u * down, solved.terms > 0u);
        let end = min(solved.rows + PANEL, block.rows);
        while solved.terms < end && (spent < request.fuel || solved.terms >= solved.rows) {
            take_terms(solved.rows, solved.terms, thread);
            solved.terms += TERMS;
            spent += 8u;
        }
        if solved.terms < end {
            pause_panel(solved.rows + 4u * down);
        } else {
            solved = Solved(end, 0u);
        }
        // Hardware only: the threads have just met, but the next panel reads this one's Z from the arena.
        storageBarrier();
    }
    if sums_p {
        store(score_at(0u, first_column), p);
    }
    // All strips make the same progress, so only the first reports it.
    if thread == 0u && group.y == 0u {
        streams[group.x].solved = solved;
    }
    sign_off(thread);
}
