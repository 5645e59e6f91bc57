// Where a stream on a dictionary has its weights. It has one thread for each chain of its sums, and each thread keeps to
// its own weights.
//import dictionary

const SEATS = WORKGROUP / CHAINS;

// The signed step, the rounds before it, the outputs to raise and to lower, and that of `rate_after`.
struct Update { step: f32, age: u32, r: u32, s: u32, rate: f32 }

var<private> kernel: Kernel;
var<private> member: u32;
var<private> seat: u32;
var<private> chain: u32;

// Weights lie [run of slots][member][outputs, then any totals and scales][chain], so a dictionary grows at their end.
fn first_weight(lane: u32) -> u32 {
    return places.weights + (member * lanes() + lane) * CHAINS + chain;
}

fn run_stride() -> u32 {
    return places.members * lanes() * CHAINS;
}
