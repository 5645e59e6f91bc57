// The second stage of a projection's block: Z = L⁻¹K, one workgroup a stream. `src/backend/cpu/kernel/solve.rs` is
// the twin.
//
// A panel of 64 rows by the block's 64 columns stays in registers, 4 by 4 in each thread, while tiles of L and of the
// solved Z pass through workgroup memory.
//import arena

const SIDE = 16u;
const PANEL = 4u * SIDE;

// [term][four rows] and [term][four columns]
var<workgroup> factor_tile: array<array<vec4f, SIDE>, SIDE>;
var<workgroup> known_tile: array<array<vec4f, SIDE>, SIDE>;
var<workgroup> shared_block: Block;

var<private> sums: array<vec4f, 4>;
var<private> support_rows: u32;
// This thread's place down and across the panel.
var<private> down: u32;
var<private> across: u32;

fn load_four(first: u32, row: u32) -> vec4f {
    let at = first + min(row, support_rows - 1u) * COLUMNS + 4u * across;
    return vec4(load(at), load(at + 1u), load(at + 2u), load(at + 3u));
}

fn store_four(row: u32, values: vec4f) {
    if row < support_rows {
        let at = coordinate_at(row, 4u * across);
        store(at, values.x);
        store(at + 1u, values.y);
        store(at + 2u, values.z);
        store(at + 3u, values.w);
    }
}

fn below_diagonal(row: u32, term: u32) -> f32 {
    if term < row && row < support_rows {
        return load(factor_at(row, term));
    }
    return 0.0;
}

fn subtract(term: u32) {
    let entry = factor_tile[term][down];
    let known = known_tile[term][across];
    sums[0] = sub4(sums[0], mul4(entry.xxxx, known));
    sums[1] = sub4(sums[1], mul4(entry.yyyy, known));
    sums[2] = sub4(sums[2], mul4(entry.zzzz, known));
    sums[3] = sub4(sums[3], mul4(entry.wwww, known));
}

fn finish_row(row: u32, sum: vec4f) {
    let last = min(row, support_rows - 1u);
    let diagonal = load(factor_at(last, last));
    let z = vec4(
        coordinate(sum.x, diagonal),
        coordinate(sum.y, diagonal),
        coordinate(sum.z, diagonal),
        coordinate(sum.w, diagonal),
    );
    store_four(row, z);
    known_tile[row % SIDE][across] = z;
    subtract(row % SIDE);
}

// Takes a tile of terms from the panel that starts at `panel`. Within the panel, it solves for them first.
fn take_terms(panel: u32, terms: u32) {
    let row = panel + 4u * down;
    let term = terms + across;
    factor_tile[across][down] = vec4(
        below_diagonal(row, term),
        below_diagonal(row + 1u, term),
        below_diagonal(row + 2u, term),
        below_diagonal(row + 3u, term),
    );
    if terms < panel {
        known_tile[down][across] = load_four(places.coordinates, terms + down);
    }
    workgroupBarrier();
    for (var quad = 0u; quad < SIDE; quad += 4u) {
        if terms >= panel {
            if row == terms + quad {
                finish_row(row, sums[0]);
                finish_row(row + 1u, sums[1]);
                finish_row(row + 2u, sums[2]);
                finish_row(row + 3u, sums[3]);
            }
            workgroupBarrier();
        }
        subtract(quad);
        subtract(quad + 1u);
        subtract(quad + 2u);
        subtract(quad + 3u);
    }
    workgroupBarrier();
}

@compute @workgroup_size(SIDE * SIDE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, SIDE * SIDE);
    if thread == 0u {
        shared_block = streams[group.x].block;
    }
    var block = workgroupUniformLoad(&shared_block);
    places = streams[group.x].places;
    support_rows = block.rows;
    down = thread / SIDE;
    across = thread % SIDE;
    var spent = 0u;
    while block.is_awaited != 0u && block.pieces + 1u >= tile_pieces()
        && block.solved < block.rows && spent < request.fuel {
        // A panel that paused has left its sums in the place of its coordinates.
        let source = select(places.coordinates, places.values, block.terms == 0u);
        let row = block.solved + 4u * down;
        sums = array(load_four(source, row), load_four(source, row + 1u), load_four(source, row + 2u), load_four(source, row + 3u));
        storageBarrier();
        let end = min(block.solved + PANEL, block.rows);
        while block.terms < end && (spent < request.fuel || block.terms >= block.solved) {
            take_terms(block.solved, block.terms);
            block.terms += SIDE;
            spent += 4u;
        }
        if block.terms < end {
            store_four(row, sums[0]);
            store_four(row + 1u, sums[1]);
            store_four(row + 2u, sums[2]);
            store_four(row + 3u, sums[3]);
        } else {
            block.solved = end;
            block.terms = 0u;
        }
        storageBarrier();
    }
    if thread == 0u {
        streams[group.x].block = block;
    }
    sign_off(thread);
}
