// The first stage of a block: kernel values of the support set and of the recent rounds against the block's rounds.
// This form walks each pair of sparse rows; `slab.wgsl` is for dense data. `src/backend/cpu/kernel/tile.rs` is the twin.
//import arena
//import merge

// The first entry of a row at or after a feature.
fn seek(row: Row, feature: u32) -> u32 {
    var range = vec2(row.start, row.end);
    while range.x < range.y {
        let middle = range.x + (range.y - range.x) / 2u;
        range = select(vec2(range.x, middle), vec2(middle + 1u, range.y), entries[middle].feature < feature);
    }
    return range.x;
}

// Continues the sum over the features of two rows.
fn walk(kernel: Kernel, a: Row, b: Row, part: u32, is_product: bool, before: f32) -> f32 {
    var merge = Merge(a.start, a.end, b.start, b.end);
    if request.parts > 1u {
        let first = part * request.part_features;
        let end = first + request.part_features;
        merge = Merge(seek(a, first), seek(a, end), seek(b, first), seek(b, end));
    }
    var sum = before;
    while has_more(merge) {
        let pair = next_pair(&merge);
        sum = add(sum, feature_term(kernel, is_product, pair.a, pair.b));
    }
    return sum;
}

fn evaluate(kernel: Kernel, a: Row, b: Row, part: u32, at: u32) {
    let norms = add(a.q, b.q);
    let is_product = multiplies(kernel, norms);
    var value = walk(kernel, a, b, part, is_product, keep(load(at), part > 0u));
    if part + 1u == request.parts {
        value = carry(kernel, is_product, norms, value);
    }
    store(at, value);
}

@compute @workgroup_size(TILE_THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    let thread = sign_on(index, TILE_THREADS);
    let block = streams[group.y].block;
    let column = thread % COLUMNS;
    let first = (block.pieces / request.parts * groups.x + group.x) * TILE_ROWS + thread / COLUMNS;
    // A round needs kernel values only against the rounds up to itself.
    let end = min(first + TILE_ROWS, block.rows + block.history + column + 1u);
    if block.is_awaited != 0u && block.pieces < tile_pieces() && column < request.block && first < end {
        places = streams[group.y].places;
        let kernel = streams[group.y].kernel;
        let own = rows[arena[places.recent + block.history + column]];
        for (var line = first; line < end; line += TILE_THREADS / COLUMNS) {
            evaluate(kernel, rows[example_of_line(block, line)], own, block.pieces % request.parts, tile_at(block, line, column));
        }
    }
    sign_off(thread);
}
