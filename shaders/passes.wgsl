// The work that a workgroup shares in each phase of the scan; `src/backend/cpu/kernel` is the twin.
//
// A pass has independent items, one for each thread at a time. An item may be a chain of terms, which can pause, and
// then leaves its sum in the arena.
//import block
//import discard
//import replace
//import sheet
//import update
//import victim

// Terms run from `base` to `depth`.
struct Size { items: u32, base: u32, depth: u32 }

fn flat_size(items: u32, applies: bool) -> Size {
    return Size(select(0u, items, applies), 0u, 1u);
}

fn size_of_pass() -> Size {
    let held = cursor.rows;
    let joins = cursor.joins != 0u;
    let later = select(0u, COLUMNS, cursor.next < cursor.columns);
    let search = Size(WORKGROUP, 0u, (held + WORKGROUP - 1u) / WORKGROUP);
    switch cursor.phase {
        case ACCUMULATE: { return flat_size(held * request.outputs, AVERAGES); }
        case OBSERVE: { return flat_size(held, replaces() || DECAYS || REPRESENTATION == TIGHTER_BUDGET); }
        case MOST_USED: { if joins && replaces() { return search; } }
        case PROJECT: { return flat_size(held, PROJECTS && cursor.step != 0.0); }
        case JOIN: { return flat_size(max(request.outputs, COLUMNS), joins); }
        case ENROL: { return flat_size(table_columns(), joins && (HAS_TABLE || REPRESENTATION == FORGETRON)); }
        case MARGINS: { if HAS_TABLE { return Size(table_columns(), 0u, held - 1u); } }
        case COPY: { return flat_size(held * lanes(), REPLACES); }
        case SUBSTITUTE: { return flat_size(cursor.row * lanes(), REPLACES); }
        case KEYS: {
            if REPLACES || REPRESENTATION == TIGHTER_BUDGET {
                return Size(held, 0u, select(table_columns(), request.outputs, PROJECTS));
            }
        }
        case LEAST: { if DISCARDS && REPRESENTATION != RBP { return search; } }
        case SHRINK: { return flat_size(held, REPRESENTATION == FORGETRON && cursor.figure < 1.0); }
        case RETIRE: { return flat_size(select(1u, held, PROJECTS) * request.outputs, DISCARDS && AVERAGES); }
        case MOVE: { return flat_size(max(max(request.outputs, COLUMNS), select(0u, table_columns(), HAS_TABLE)), DISCARDS && !PROJECTS); }
        case ROTATE: { return flat_size(held - cursor.row - 1u + request.outputs, REPLACES && cursor.row < held); }
        case SHIFT: { if REPLACES { return Size(SLOT_WORDS + COLUMNS + held, cursor.victim + 1u, held); } }
        case SOLVE: { if PROJECTS && cursor.row < held { return Size(later, 0u, cursor.row); } }
        case MEASURE: { if PROJECTS && (cursor.measured < held || held == 0u) { return Size(later, cursor.measured, held); } }
        case SCORE: {
            return Size(later * select(request.outputs, min(request.outputs, 2u), cursor.is_pair != 0u), cursor.scored, held);
        }
        case OPEN: { return flat_size(cursor.history + cursor.columns, true); }
        default: {}
    }
    return Size();
}

fn run_item(item: u32, terms: vec2u) {
    let is_later = item % COLUMNS >= cursor.next && item % COLUMNS < cursor.columns;
    switch cursor.phase {
        case ACCUMULATE: { if AVERAGES { accumulate(item); } }
        case RETIRE: { if DISCARDS && AVERAGES { retire(item); } }
        case OBSERVE: { if DISCARDS { observe(item); } }
        case MOST_USED, LEAST: { if DISCARDS { search_slots(item, terms); } }
        case PROJECT: { if PROJECTS { project(item); } }
        case JOIN: { join(item); }
        case ENROL: { if DISCARDS { enrol(item); } }
        case MARGINS: { if HAS_TABLE { weigh(places.sums + item, 0u, places.table + item, places.table_width, terms); } }
        case COPY: { if REPLACES { start_substitution(item); } }
        case SUBSTITUTE: { if REPLACES { substitute(item); } }
        case KEYS: { if REPLACES || HAS_TABLE { find_key(item, terms); } }
        case SHRINK: { if REPRESENTATION == FORGETRON { scale(item, cursor.figure); } }
        case MOVE: { if DISCARDS && !PROJECTS { move_last(item); } }
        case ROTATE: { if REPLACES { rotate_pair(item); } }
        case SHIFT: { if REPLACES { shift(item, terms); } }
        case SOLVE: { if PROJECTS && is_later { solve_row(item, terms); } }
        case MEASURE: { if PROJECTS && is_later { measure(item, terms); } }
        case SCORE: { if is_later { score(item, terms); } }
        case OPEN: { find_example(item); }
        default: {}
    }
}
