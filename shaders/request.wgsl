// What the host asks of a dispatch.

struct Request {
    streams: u32,
    // The number of rounds that linear streams have done, and the number that every stream is to reach.
    start: u32,
    until: u32,
    // Loop iterations that one thread may spend.
    fuel: u32,
    examples: u32,
    // A linear stream's slots, or a kernel learner's features.
    slots: u32,
    outputs: u32,
    // The number of streams whose weights are interleaved.
    width: u32,
    // The rounds in a kernel learner's block.
    block: u32,
    // Rows too wide for one dispatch are walked in parts, each of this many features.
    parts: u32,
    part_features: u32,
    // A tile too tall for one dispatch is worked out in bands of rows.
    bands: u32,
    // A kernel learner's step rule. Choosing the step is a small part of the work, so the simple rules share one shader.
    rule: u32,
    features: u32,
}

@group(0) @binding(0) var<uniform> request: Request;
