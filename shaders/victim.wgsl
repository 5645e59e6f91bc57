// Which row leaves a support set that is over its budget.
//import budget
//import scanned

// A row's importance to a projection, or the number of mistakes in the window if the row were removed.
fn find_key(slot: u32, terms: vec2u) {
    var key = select(0u, arena[places.keys + slot], terms.x > 0u);
    for (var term = terms.x; term < terms.y; term++) {
        if PROJECTS {
            key = bits_of(add_share(from_bits(key), load(places.sums + slot * lanes() + term)));
        } else {
            key += u32(load(places.sums + term) <= mul(load(weight_at(slot, 0u)), load(table_at(slot, term))));
        }
    }
    if PROJECTS && terms.y == request.outputs {
        key = bits_of(worth(load(slot_at(slot, STATISTIC)), from_bits(key)));
    }
    arena[places.keys + slot] = key;
}

fn key_of(slot: u32) -> u32 {
    if PROJECTS && cursor.phase == MOST_USED {
        return ~arena[slot_at(slot, STATISTIC)];
    } else if PROJECTS || REPRESENTATION == TIGHTER_BUDGET {
        return arena[places.keys + slot];
    } else if REPRESENTATION == BUDGET_PERCEPTRON {
        return largest_first(load(places.sums + slot));
    }
    return select(0u, arena[weight_at(slot, 0u)] & 0x7fffffffu, REPRESENTATION == SILK);
}

// Returns the slot with the smaller key, or the older slot if the keys are equal.
fn lesser(a: u32, b: u32) -> u32 {
    let keys = vec2(key_of(a), key_of(b));
    return select(b, a, keys.x < keys.y || (keys.x == keys.y && arena[slot_at(a, BORN)] < arena[slot_at(b, BORN)]));
}

// The two budget Perceptrons make room before they add a row, so they never choose the last one.
fn search_slots(item: u32, terms: vec2u) {
    var leader = select(0u, arena[places.leaders + item], terms.x > 0u);
    for (var term = terms.x; term < terms.y; term++) {
        leader = lesser(leader, min(term * WORKGROUP + item, cursor.rows - 1u - u32(HAS_TABLE)));
    }
    arena[places.leaders + item] = leader;
}

fn best_of_leaders() -> u32 {
    let count = min(cursor.rows, WORKGROUP);
    fuel -= i32(count);
    var best = 0u;
    for (var item = 0u; item < count; item++) {
        best = lesser(best, arena[places.leaders + item]);
    }
    return best;
}

fn choose_victim() {
    if REPRESENTATION == RBP {
        cursor.victim = random_slot(order, tally.rounds, tally.support);
    } else {
        cursor.victim = best_of_leaders();
    }
    if REPRESENTATION == FORGETRON {
        let margin = mul(label_of(arena[slot_at(cursor.victim, EXAMPLE)]), load(slot_at(cursor.victim, STATISTIC)));
        let shrunk = shrinking(abs(load(weight_at(cursor.victim, 0u))), margin, slack);
        cursor.figure = shrunk.phi;
        slack = shrunk.slack;
    }
}
