// Where a linear stream's weights lie: the first slots in workgroup memory for a whole dispatch, the rest in storage.
//import portable
//import tally

// A slot has a weight for each output, then any totals for the averaged function, then any rule state.
const LANES = OUTPUTS * WORDS_PER_WEIGHT;

// Laid out [stream / width][slot][lane][stream % width], so that neighbouring threads touch neighbouring words.
@group(0) @binding(6) var<storage, read_write> weights: array<u32>;
// Laid out [slot][lane][thread]. A thread touches only its own column, so there are no barriers or bank conflicts.
var<workgroup> cache: array<f32, max(CACHED * LANES, 1u) * THREADS>;

var<private> column: u32;
var<private> first_weight: u32;

fn open_weights(stream: u32) {
    first_weight = stream / request.width * request.width * request.slots * LANES + stream % request.width;
    for (var line = 0u; line < CACHED * LANES; line++) {
        cache[line * THREADS + column] = from_bits(weights[first_weight + line * request.width]);
    }
}

fn close_weights() {
    for (var line = 0u; line < CACHED * LANES && RULE != EVALUATE; line++) {
        weights[first_weight + line * request.width] = bits_of(cache[line * THREADS + column]);
    }
}

// If the cache holds every slot, the host has already multiplied the slot numbers by their stride.
fn cached_at(slot: u32, lane: u32) -> u32 {
    return slot * select(LANES * THREADS, 1u, ALL_CACHED) + (lane * THREADS + column);
}

fn weight(slot: u32, lane: u32) -> f32 {
    if ALL_CACHED || slot < CACHED {
        return cache[cached_at(slot, lane)];
    }
    return from_bits(weights[first_weight + (slot * LANES + lane) * request.width]);
}

fn set_weight(slot: u32, lane: u32, value: f32) {
    if ALL_CACHED || slot < CACHED {
        cache[cached_at(slot, lane)] = value;
    } else {
        weights[first_weight + (slot * LANES + lane) * request.width] = bits_of(value);
    }
}

// The words after the features' slots, which are never cached.
fn extra_at(at: u32) -> u32 { return first_weight + ((request.features + 1u) * LANES + at) * request.width; }
fn extra(at: u32) -> f32 { return from_bits(weights[extra_at(at)]); }
fn set_extra(at: u32, value: f32) { weights[extra_at(at)] = bits_of(value); }

// A total changes by the step times the number of earlier rounds.
fn total_step(tau: f32) -> f32 {
    return mul(tau, from_count(tally.rounds - 1u));
}

// w += snap(step x)
fn add_entry(entry: Entry, lane: u32, step: f32) {
    set_weight(entry.feature, lane, add(weight(entry.feature, lane), snap(mul(step, entry.value))));
}
