// The start of a block, and the wait for its tile and its solve.
//import scanned

fn has_room_for_block() -> bool {
    let most = min(min(maintenance.budget, maintenance.max_support), 1u << 30u) + 1u;
    let columns = select(0u, min(maintenance.window, tally.rounds + request.block), REPRESENTATION == TIGHTER_BUDGET);
    let has_horizon = places.horizon == 0u || tally.rounds + request.block <= places.horizon;
    return min(tally.support + request.block, most) <= places.capacity && columns <= places.table_width && has_horizon;
}

fn open_block() {
    cursor.rows = tally.support;
    cursor.start = tally.rounds;
    cursor.history = min(tally.rounds, maintenance.window - 1u);
    cursor.columns = request.block;
    cursor.next = 0u;
    cursor.phase = OPEN;
}

// A block may extend past the current window of rounds. Those columns are never played.
fn find_example(recent: u32) {
    arena[places.recent + recent] = min(example_at(order, cursor.start - cursor.history + recent), request.examples - 1u);
}

// Records that the tile has done one more piece since the scan's last dispatch. Returns whether the block is ready.
fn await_block() -> bool {
    var block = streams[stream].block;
    block.pieces = min(block.pieces + 1u, tile_pieces());
    block.solved = streams[stream].solved;
    if block.is_awaited == 0u {
        block = Block(1u, cursor.rows, cursor.history, 0u, Solved());
    }
    let is_ready = block.pieces == tile_pieces() && (!PROJECTS || block.solved.rows == block.rows);
    block.is_awaited = u32(!is_ready);
    streams[stream].block = block;
    return is_ready;
}
