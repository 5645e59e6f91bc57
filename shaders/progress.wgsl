// Bounded dispatches. Drivers end long loops and long submissions without a word, so each thread has a ration of
// iterations, and each dispatch leaves evidence for the host.
//import request

struct Progress {
    // Workgroups that ran to their end.
    visits: atomic<u32>,
    // Streams that have reached `request.until` or stopped.
    finished: atomic<u32>,
    // Set if the driver cut a loop short.
    cut_short: atomic<u32>,
    // Set if a stream waits for more room.
    cramped: atomic<u32>,
    // Always 0.
    zero: u32,
}

@group(0) @binding(7) var<storage, read_write> progress: Progress;

var<private> fuel: i32;
// A zero that no compiler can see through; `pin` says what for. It comes from a storage buffer because a driver may
// compile a shader again for the values in its uniforms, as lavapipe 22 does.
var<private> zero: u32;

// Every entry point starts with this. It gives the thread's number in a workgroup of so many `threads`.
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

// Pays for part of a loop from `at` to `length`, and says where to stop. There is always some headway.
fn afford(at: u32, length: u32) -> u32 {
    let end = min(length, at + u32(max(fuel, 1)));
    fuel -= i32(end - at) + 2;
    return end;
}

// Once a driver's own iteration limit is spent, every later loop ends early, this one included.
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
