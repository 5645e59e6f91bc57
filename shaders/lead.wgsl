// The first thread leads: it judges rounds, and hands out slices of the passes that an update needs. It can pause
// between any two slices, so a support set may be of any size.
//import block
//import passes
//import play

// A range of groups of items, and the range of terms to run for each item. A slice with no groups means a pause.
struct Slice { groups: vec2u, terms: vec2u, items: u32 }

// The first thread's own work at the end of a pass. Returns the next phase.
fn conclude_pass() -> u32 {
    switch cursor.phase {
        case OBSERVE: { if cursor.step == 0.0 { return select(ROUND, SCORE, DECAYS); } }
        case MOST_USED: { if cursor.joins != 0u && replaces() { cursor.figure = load(slot_at(best_of_leaders(), STATISTIC)); } }
        case JOIN: { if cursor.joins != 0u { add_slot(); } }
        case ENROL: { if !DISCARDS || cursor.rows <= maintenance.budget { return SOLVE; } }
        case SUBSTITUTE: {
            if REPLACES && cursor.row > 1u {
                cursor.row--;
                return SUBSTITUTE;
            }
        }
        case LEAST: { if DISCARDS { choose_victim(); } }
        case MOVE, ROTATE: { if DISCARDS { return select(SHIFT, ROTATE, next_pivot()); } }
        case SHIFT: {
            cursor.rows--;
            cursor.row = cursor.victim;
            rescore_all();
        }
        case SOLVE: {
            if PROJECTS && cursor.row + 1u < cursor.rows {
                cursor.row++;
                return SOLVE;
            }
        }
        case SCORE: { return ROUND; }
        default: {}
    }
    return cursor.phase + 1u;
}

// Takes as many whole groups as the fuel allows, or else some of the terms of one group.
fn cut_slice(size: Size) -> Slice {
    let first = max(cursor.depth, size.base);
    let cost = size.depth - size.base + select(2u, 64u, cursor.phase == OPEN);
    let affordable = select(0u, u32(fuel) / cost, first == size.base);
    let groups = clamp(affordable, 1u, (size.items + WORKGROUP - 1u) / WORKGROUP - cursor.group);
    let end = min(size.depth, first + u32(fuel));
    let slice = Slice(vec2(cursor.group, cursor.group + groups), vec2(first, end), size.items);
    fuel -= i32(groups * min(cost, u32(fuel)));
    cursor.depth = select(end, 0u, end == size.depth);
    cursor.group += select(0u, groups, end == size.depth);
    return slice;
}

fn lead() -> Slice {
    for (; fuel > 0; fuel -= 2) {
        if cursor.phase == AWAIT {
            if !await_block() {
                break;
            }
            rescore_all();
            cursor.phase = MEASURE;
        } else if cursor.phase != ROUND {
            let size = size_of_pass();
            if cursor.group * WORKGROUP < size.items {
                return cut_slice(size);
            }
            cursor.group = 0u;
            cursor.phase = conclude_pass();
        } else if tally.rounds >= request.until || tally.status != OK {
            report_finished();
            break;
        } else if cursor.next < cursor.columns {
            play_round();
        } else if has_room_for_block() {
            open_block();
        } else {
            atomicStore(&progress.cramped, 1u);
            break;
        }
    }
    return Slice();
}
