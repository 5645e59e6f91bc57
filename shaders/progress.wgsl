// Bounded dispatches. Drivers silently end long loops and long submissions, so each thread has a budget of iterations
// (its fuel), and each dispatch records its progress for the host to check.
//import request

struct Progress {
    // Workgroups that ran to their end.
    visits: atomic<u32>,
    // Streams that have reached `request.until` or stopped.
    finished: atomic<u32>,
    // Set if the driver cut a loop short.
    cut_short: atomic<u32>,
    // Set if a stream is waiting for more memory.
    cramped: atomic<u32>,
    // Always 0.
    zero: u32,
}

@group(0) @binding(7) var<storage, read_write> progress: Progress;

var<private> fuel: i32;
// A zero that no compiler can see through; `pin` explains why. It comes from a storage buffer because a driver may
// compile a shader again for the values in its uniforms, as lavapipe 22 does.
var<private> zero: u32;

// Every entry point calls this first. Returns the thread's number in a workgroup of size `threads`.
//
// Software drivers run threads in ascending order, which hides most missing barriers. So tests can renumber them.
fn sign_on(index: u32, threads: u32) -> u32 {
    zero = progress.zero;
    if THREAD_ORDER == REVERSED {
        return threads - 1u - index;
    } else if THREAD_ORDER == SCATTERED {
        // The factor is a prime above the size of any workgroup.
        return (1061u * index + 11u) % threads;
    }
    return index;
}

// Charges fuel for part of a loop from `at` to `length`, and returns where to stop. Always allows at least one iteration.
fn afford(at: u32, length: u32) -> u32 {
    let end = min(length, at + u32(max(fuel, 1)));
    fuel -= i32(end - at) + 2;
    return end;
}

// Detects cut-off loops: once a driver's own iteration limit is spent, every later loop ends early, including the one here.
fn sign_off(thread: u32) {
    var canary = 1u;
    for (var turn = 0u; turn < zero + 3u; turn++) {
        canary = canary * canary + 1u;
    }
    if canary != 26u {
        atomicStore(&progress.cut_short, 1u);
    }
    if thread == 0u {
        atomicAdd(&progress.visits, 1u);
    }
}
