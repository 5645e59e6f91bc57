// A block's coordinates and scores; `src/backend/cpu/kernel/sheet.rs` is the twin.
//import scanned

fn score_of(output: u32) -> f32 {
    return mul(snap_at(load(score_at(output, cursor.next)), LEAST_COEFFICIENT), unit(kernel));
}

fn rescore_all() {
    cursor.measured = 0u;
    cursor.scored = 0u;
    cursor.is_pair = 0u;
}

// Continues a sum, over the support set, of each weight times its value in a line. The values are `stride` apart.
fn weigh(at: u32, output: u32, line: u32, stride: u32, terms: vec2u) {
    var sum = keep(load(at), terms.x > 0u);
    for (var slot = terms.x; slot < terms.y; slot++) {
        sum = add(sum, mul(load(weight_at(slot, output)), load(line + slot * stride)));
    }
    store(at, sum);
}

// The row of Z for a row of L that is new, or has changed.
fn solve_row(column: u32, terms: vec2u) {
    let row = cursor.row;
    var sum = load(select(coordinate_at(row, column), value_at(row, column), terms.x == 0u));
    for (var term = terms.x; term < terms.y; term++) {
        sum = sub(sum, mul(load(factor_at(row, term)), load(coordinate_at(term, column))));
    }
    store(coordinate_at(row, column), select(sum, coordinate(sum, load(factor_at(row, row))), terms.y == row));
}

fn measure(column: u32, terms: vec2u) {
    var p = keep(load(score_at(request.outputs, column)), terms.x > 0u);
    for (var slot = terms.x; slot < terms.y; slot++) {
        let z = plain(kernel, load(coordinate_at(slot, column)));
        p = add(p, mul(z, z));
    }
    store(score_at(request.outputs, column), p);
}

fn score(item: u32, terms: vec2u) {
    let column = item % COLUMNS;
    let of_pair = select(cursor.contest.r, cursor.contest.s, item >= COLUMNS);
    let output = select(item / COLUMNS, of_pair, cursor.is_pair != 0u);
    weigh(score_at(output, column), output, select(places.values, places.coordinates, PROJECTS) + column, COLUMNS, terms);
}
