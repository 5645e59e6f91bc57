// The order in which a stream meets the examples; `src/data/order.rs` is the twin.
//import portable
//import progress

struct Order { key_low: u32, key_high: u32, permutation: u32 }

const LEAST_BITS = 8u;
const GOLDEN = 0x9e3779b9u;

fn feistel_stage(halves: vec2u, bits: vec2u, keys: vec2u) -> vec2u {
    let low = halves.x ^ (scramble(halves.y ^ keys.x) >> (32u - bits.x));
    return vec2(low, halves.y ^ (scramble(low ^ keys.y) >> (32u - bits.y)));
}

fn feistel(position: u32, bits: u32, keys: vec2u) -> u32 {
    let low_bits = bits / 2u;
    let widths = vec2(low_bits, bits - low_bits);
    var halves = vec2(position & ((1u << low_bits) - 1u), position >> low_bits);
    halves = feistel_stage(halves, widths, keys);
    halves = feistel_stage(halves, widths, keys + GOLDEN);
    halves = feistel_stage(halves, widths, keys + GOLDEN + GOLDEN);
    return (halves.y << low_bits) | halves.x;
}

fn example_at(order: Order, round_number: u32) -> u32 {
    let epoch = round_number / request.examples;
    var position = round_number % request.examples;
    if order.permutation == 0u {
        return position;
    }
    let keys = vec2(scramble(order.key_low ^ scramble(epoch)), scramble(order.key_high + epoch));
    let bits = max(32u - countLeadingZeros(request.examples - 1u), LEAST_BITS);
    loop {
        position = feistel(position, bits, keys);
        fuel -= 1;
        if position < request.examples {
            break;
        }
    }
    return position;
}
