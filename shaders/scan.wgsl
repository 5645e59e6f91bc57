// The last stage of a block: plays its rounds one after another, with one workgroup per stream.
// `src/backend/cpu/kernel/scan.rs` is the twin.
//import lead

var<workgroup> shared_slice: Slice;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, WORKGROUP);
    stream = group.x;
    if thread == 0u {
        take_up_stream();
        fuel = i32(request.fuel);
    }
    loop {
        if thread == 0u {
            shared_slice = lead();
        }
        // Hardware only: the load below already waits for the leader, but does not publish its writes to the arena.
        storageBarrier();
        // Hardware only: the barrier above already waits for the leader, but does not publish workgroup memory.
        let slice = workgroupUniformLoad(&shared_slice);
        if slice.groups.y == 0u {
            break;
        }
        for (var item = slice.groups.x * WORKGROUP + thread; item < min(slice.groups.y * WORKGROUP, slice.items); item += WORKGROUP) {
            run_item(item, slice.terms);
        }
        storageBarrier(); workgroupBarrier();
    }
    if thread == 0u {
        put_down_stream();
    }
    sign_off(thread);
}
