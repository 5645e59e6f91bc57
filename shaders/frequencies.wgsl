// The first stage of a block on random features: each round's line of coordinates. `src/learner/frequencies.rs` and
// `src/backend/cpu/kernel/frequencies.rs` are the twins. The host has replaced each entry's feature with its key.
//import arena

// An odd multiple of 2^-24.
fn uniform_number(seed: u32, number: u32) -> f32 {
    return mul(from_count((scramble(seed ^ scramble(number)) >> 8u) | 1u), pin(0x1p-24f));
}

fn draw(order: Order, kernel: Kernel, feature_key: u32, frequency: u32) -> f32 {
    let seed = scramble(scramble(feature_key ^ order.key_low) + order.key_high);
    let angle = cosine_and_sine(uniform_number(seed, 2u * frequency + 1u));
    var radians: f32;
    if kernel.kind == LAPLACIAN {
        radians = mul(div(angle.y, angle.x), kernel.gamma);
    } else {
        radians = mul(root(mul(mul(logarithm(uniform_number(seed, 2u * frequency + 2u)), pin(-4.0)), kernel.gamma)), angle.x);
    }
    return snap(cap(mul(radians, pin(TURNS_PER_RADIAN)), MOST_INPUT));
}

// Adds one part of a row's entries to a phase, which waits in the cosine's place until the last part.
fn evaluate(order: Order, kernel: Kernel, column: u32, frequency: u32, count: u32, part: u32) {
    let row = rows[arena[places.recent + column]];
    let first = row.start + part * request.part_features;
    var turns = keep(load(line_at(column, frequency)), part > 0u);
    for (var at = first; at < min(row.end, first + request.part_features); at++) {
        turns = add(turns, mul(draw(order, kernel, entries[at].feature, frequency), entries[at].value));
    }
    if part + 1u < request.parts {
        store(line_at(column, frequency), turns);
        return;
    }
    let both = cosine_and_sine(turns);
    let scale = div(1.0, root(from_count(count)));
    store(line_at(column, frequency), mul(snap(mul(both.x, scale)), pin(CARRY)));
    store(line_at(column, count + frequency), mul(snap(mul(both.y, scale)), pin(CARRY)));
}

@compute @workgroup_size(TILE_THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) index: u32,
) {
    let thread = sign_on(index, TILE_THREADS);
    let block = streams[group.y].block;
    let count = streams[group.y].maintenance.budget / 2u;
    let frequency = (block.pieces / request.parts * groups.x + group.x) * TILE_ROWS + thread % TILE_ROWS;
    if block.is_awaited != 0u && block.pieces < tile_pieces() && frequency < count {
        places = streams[group.y].places;
        for (var column = thread / TILE_ROWS; column < request.block; column += TILE_THREADS / TILE_ROWS) {
            evaluate(streams[group.y].order, streams[group.y].kernel, column, frequency, count, block.pieces % request.parts);
        }
    }
    sign_off(thread);
}
