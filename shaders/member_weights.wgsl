// Where a workgroup's streams keep their weights, and the lines of coordinates that they learn from.
//
// A stream has one thread per chain (partial sum), and each thread touches only its own weights, one stripe at a
// time: four weights of its chain. If `IS_CACHED`, weights and lines lie in workgroup memory for a whole dispatch.
//import dictionary

const MOST_SEATS = THREADS / CHAINS;
// The current round's line, and the next round's.
const STAGED_LINES = 2u;

// [the staged lines, then each lane of each stream][stripe][chain]
var<workgroup> cache: array<vec4f, max(CACHED_STRIPES * CHAINS, 1u)>;

var<private> kernel: Kernel;
// The number of stripes that cover the dictionary's rows in this block.
var<private> stripes: u32;
// The index of this thread's stream on the dictionary (`member`) and in the workgroup (`seat`).
var<private> member: u32;
var<private> seat: u32;
var<private> chain: u32;

// The number of streams in a workgroup. `MemberLayout::seats` in `src/backend/gpu/layout.rs` is the twin.
fn count_seats() -> u32 {
    return select(MOST_SEATS, min((CACHED_STRIPES / max(stripes, 1u) - STAGED_LINES) / lanes(), MOST_SEATS), IS_CACHED);
}

// In the arena, weights lie [run of slots][member][outputs, then any totals and rule state][chain], so that a dictionary grows
// at their end. A run has one slot of each chain.
fn member_weight_at(lane: u32, run: u32) -> u32 {
    return places.weights + ((run * places.members + member) * lanes() + lane) * CHAINS + chain;
}

fn load_weights(lane: u32, stripe: u32) -> vec4f {
    let at = member_weight_at(lane, 4u * stripe);
    let stride = places.members * lanes() * CHAINS;
    return vec4(load(at), load(at + stride), load(at + 2u * stride), load(at + 3u * stride));
}

fn store_weights(lane: u32, stripe: u32, weights: vec4f) {
    let at = member_weight_at(lane, 4u * stripe);
    let stride = places.members * lanes() * CHAINS;
    store(at, weights.x);
    store(at + stride, weights.y);
    store(at + 2u * stride, weights.z);
    store(at + 3u * stride, weights.w);
}

fn load_line(column: u32, stripe: u32, of_chain: u32) -> vec4f {
    let at = line_at(column, stripe * STRIPE + of_chain);
    return vec4(load(at), load(at + CHAINS), load(at + 2u * CHAINS), load(at + 3u * CHAINS));
}

fn cached_at(lane: u32, stripe: u32) -> u32 {
    return ((STAGED_LINES + seat * lanes() + lane) * stripes + stripe) * CHAINS + chain;
}

fn weights_of(lane: u32, stripe: u32) -> vec4f {
    if IS_CACHED {
        return cache[cached_at(lane, stripe)];
    }
    return load_weights(lane, stripe);
}

fn set_weights(lane: u32, stripe: u32, weights: vec4f) {
    if IS_CACHED {
        cache[cached_at(lane, stripe)] = weights;
    } else {
        store_weights(lane, stripe, weights);
    }
}

// A round's carried coordinates.
fn line_of(column: u32, stripe: u32) -> vec4f {
    if IS_CACHED {
        return cache[(column % STAGED_LINES * stripes + stripe) * CHAINS + chain];
    }
    return load_line(column, stripe, chain);
}

// Copies a line to workgroup memory. `helpers` threads share the work.
fn stage_line(column: u32, helper: u32, helpers: u32) {
    for (var at = helper; IS_CACHED && at < stripes * CHAINS; at += helpers) {
        cache[column % STAGED_LINES * stripes * CHAINS + at] = load_line(column, at / CHAINS, at % CHAINS);
    }
}

fn open_weights() {
    for (var at = 0u; IS_CACHED && at < lanes() * stripes; at++) {
        cache[cached_at(0u, at)] = load_weights(at / stripes, at % stripes);
    }
}

fn close_weights() {
    for (var at = 0u; IS_CACHED && at < lanes() * stripes; at++) {
        store_weights(at / stripes, at % stripes, cache[cached_at(0u, at)]);
    }
}
