// The stream that a workgroup of the scan has taken up.
//import arena

var<workgroup> cursor: Cursor;
var<private> stream: u32;
var<private> kernel: Kernel;
var<private> order: Order;
var<private> slack: f32;

fn replaces() -> bool {
    return PROJECTS && maintenance.replaces != 0u;
}

// The columns that are in use in each row of the table.
fn table_columns() -> u32 {
    return select(cursor.rows, min(cursor.start + cursor.next, maintenance.window), REPRESENTATION == TIGHTER_BUDGET);
}

// A back-substitution has a lane for each output, and for the averaged function another.
fn lanes() -> u32 {
    return request.outputs * (1u + u32(AVERAGES));
}

fn label_of(example: u32) -> f32 {
    return examples[example].y;
}

fn recent_example(column: u32) -> u32 {
    return arena[places.recent + cursor.history + column];
}
