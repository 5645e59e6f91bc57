// The last stage of a block: its rounds, one after another, one workgroup a stream.
// `src/backend/cpu/kernel/scan.rs` is the twin.
//import lead

var<workgroup> shared_slice: Slice;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    stream = group.x;
    places = streams[stream].places;
    kernel = streams[stream].kernel;
    maintenance = streams[stream].maintenance;
    order = streams[stream].order;
    if thread == 0u {
        setting = streams[stream].setting;
        tally = streams[stream].tally;
        slack = streams[stream].slack;
        cursor = streams[stream].cursor;
        fuel = i32(request.fuel);
    }
    loop {
        if thread == 0u {
            shared_slice = lead();
        }
        storageBarrier();
        let slice = workgroupUniformLoad(&shared_slice);
        if slice.groups.y == 0u {
            break;
        }
        for (var item = slice.groups.x * WORKGROUP + thread; item < min(slice.groups.y * WORKGROUP, slice.items); item += WORKGROUP) {
            run_item(item, slice.terms);
        }
        storageBarrier();
        workgroupBarrier();
    }
    if thread == 0u {
        streams[stream].tally = tidy_tally();
        streams[stream].slack = tidy(slack);
        streams[stream].cursor = cursor;
    }
    sign_off(thread);
}
