// The tile as a matrix product, for data with few zeros. Slabs of features pass through workgroup memory, and each
// thread keeps the sums of eight lines in one column. A zero adds nothing, so the bits are those of `tile.wgsl`.
//import arena

const SLAB = 32u;
const STAGED_ROWS = TILE_ROWS + COLUMNS;

// [feature][the workgroup's lines, then the block's columns]
var<workgroup> slab: array<array<f32, STAGED_ROWS>, SLAB>;
var<workgroup> norms: array<f32, STAGED_ROWS>;
var<workgroup> shared_block: Block;

var<private> kernel: Kernel;
var<private> column: u32;

// Four lines against this thread's column. Eight flags would exceed NVIDIA's predicate registers, so they are bits.
struct Quad { line: u32, products: u32, sums: vec4f }

fn norms_of(line: u32) -> f32 {
    return add(norms[line], norms[TILE_ROWS + column]);
}

fn start_quad(line: u32) -> Quad {
    var products = zero;
    for (var at = 0u; at < 4u; at++) {
        products |= u32(multiplies(kernel, norms_of(line + at))) << at;
    }
    return Quad(line, products, vec4f());
}

fn lines_of(quad: Quad, feature: u32) -> vec4f {
    return vec4(slab[feature][quad.line], slab[feature][quad.line + 1u], slab[feature][quad.line + 2u], slab[feature][quad.line + 3u]);
}

// For a quad with any pair that sums differences. A loop that cannot be unrolled keeps one flag at a time.
fn add_mixed_terms(quad: Quad, count: u32) -> vec4f {
    var sums = quad.sums;
    for (var at = zero; at < 4u; at++) {
        let is_product = ((quad.products >> at) & 1u) != 0u;
        var sum = sums.x;
        for (var feature = 0u; feature < count; feature++) {
            sum = add(sum, feature_term(kernel, is_product, slab[feature][quad.line + at], slab[feature][TILE_ROWS + column]));
        }
        sums = vec4(sums.yzw, sum);
    }
    return sums;
}

// Scatters a row's entries into the slab, from `at` up to the slab's last feature. Returns the index of the next entry.
fn stage(thread: u32, first_feature: u32, at: u32, end: u32) -> u32 {
    for (var feature = 0u; feature < SLAB; feature++) {
        slab[feature][thread] = 0.0;
    }
    var next = at;
    for (; next < end && entries[next].feature < first_feature + SLAB; next++) {
        slab[entries[next].feature - first_feature][thread] = entries[next].value;
    }
    return next;
}

fn finish_quad(block: Block, first: u32, quad: Quad) {
    let lines = select(0u, block.rows + block.history + request.block, column < request.block);
    var sums = quad.sums;
    for (var at = zero; at < 4u && first + quad.line + at < lines; at++) {
        let value = carry(kernel, ((quad.products >> at) & 1u) != 0u, norms_of(quad.line + at), sums.x);
        store(tile_at(block, first + quad.line + at, column), value);
        sums = sums.yzwx;
    }
}

// Computes the tile's lines from `first` on.
fn multiply(block: Block, first: u32, thread: u32) {
    var row = Row();
    if thread < STAGED_ROWS {
        let recent = block.rows + block.history;
        let line = select(recent + thread - TILE_ROWS, first + thread, thread < TILE_ROWS);
        row = rows[example_of_line(block, min(line, recent + request.block - 1u))];
        norms[thread] = row.q;
    }
    workgroupBarrier();
    var upper = start_quad(thread / COLUMNS * 8u);
    var lower = start_quad(upper.line + 4u);
    for (var first_feature = 0u; first_feature < request.slots; first_feature += SLAB) {
        if thread < STAGED_ROWS {
            row.start = stage(thread, first_feature, row.start, row.end);
        }
        workgroupBarrier();
        let count = min(SLAB, request.slots - first_feature);
        if (upper.products & lower.products) == 15u {
            for (var feature = 0u; feature < count; feature++) {
                let own = vec4(slab[feature][TILE_ROWS + column]);
                upper.sums = add4(upper.sums, mul4(lines_of(upper, feature), own));
                lower.sums = add4(lower.sums, mul4(lines_of(lower, feature), own));
            }
        } else {
            upper.sums = add_mixed_terms(upper, count);
            lower.sums = add_mixed_terms(lower, count);
        }
        workgroupBarrier();
    }
    finish_quad(block, first, upper);
    finish_quad(block, first, lower);
}

@compute @workgroup_size(TILE_THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    let thread = sign_on(index, TILE_THREADS);
    if thread == 0u {
        shared_block = streams[group.y].block;
    }
    let block = workgroupUniformLoad(&shared_block);
    let first = (block.pieces * groups.x + group.x) * TILE_ROWS;
    if block.is_awaited != 0u && block.pieces < tile_pieces() && first < block.rows + block.history + request.block {
        places = streams[group.y].places;
        kernel = streams[group.y].kernel;
        column = thread % COLUMNS;
        multiply(block, first, thread);
    }
    sign_off(thread);
}
