// The stream or dictionary that a workgroup has loaded. `places`, `setting`, `maintenance` and `tally` also
// move to workgroup memory as the shader is assembled: in registers they would spill.
//import arena

const REPLACES = PROJECTS && DISCARDS;

var<workgroup> cursor: Cursor;
var<private> stream: u32;
var<workgroup> kernel: Kernel;
var<workgroup> order: Order;
var<workgroup> slack: f32;

fn take_up_stream() {
    places = streams[stream].places;
    kernel = streams[stream].kernel;
    maintenance = streams[stream].maintenance;
    order = streams[stream].order;
    setting = streams[stream].setting;
    tally = streams[stream].tally;
    slack = streams[stream].slack;
    cursor = streams[stream].cursor;
}

fn put_down_stream() {
    streams[stream].tally = tidy_tally();
    streams[stream].slack = tidy(slack);
    streams[stream].cursor = cursor;
}

fn report_finished() {
    if cursor.reported != request.until + 1u {
        cursor.reported = request.until + 1u;
        atomicAdd(&progress.finished, 1u);
    }
}

fn replaces() -> bool {
    return REPLACES && maintenance.replaces != 0u;
}

// The number of columns in use in each row of the table.
fn table_columns() -> u32 {
    return select(cursor.rows, min(cursor.start + cursor.next, maintenance.window), REPRESENTATION == TIGHTER_BUDGET);
}

fn label_of(example: u32) -> f32 {
    return examples[example].y;
}

fn recent_example(column: u32) -> u32 {
    return arena[places.recent + cursor.history + column];
}
