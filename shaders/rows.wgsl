// Rows as kernel learners read them, in the host's own layout.
//import data

@group(0) @binding(1) var<storage> entries: array<Entry>;
@group(0) @binding(2) var<storage> rows: array<Row>;

fn entry_at(at: u32) -> Entry { return entries[at]; }
