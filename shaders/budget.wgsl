// The learners that keep to a budget by discarding rows; `src/learner/budget.rs` is the twin.
//import maintenance
//import order

fn budget_step(margin: f32, own: f32, is_full: bool) -> f32 {
    if REPRESENTATION == SILK {
        let shortfall = sub(maintenance.margin, snap(mul(maintenance.retention, margin)));
        return keep(min(snap_step(max(div(shortfall, max(own, LEAST_VALUE)), 0.0)), maintenance.rate), own > 0.0);
    }
    return keep(maintenance.rate, margin <= maintenance.margin && !(REPRESENTATION == STOPTRON && is_full));
}

fn random_slot(order: Order, round_number: u32, slots: u32) -> u32 {
    return scramble(scramble(round_number ^ order.key_high) + order.key_low) % slots;
}

struct Shrinking { phi: f32, slack: f32 }

fn shrinking(magnitude: f32, margin: f32, slack: f32) -> Shrinking {
    let sigma = snap(magnitude);
    let b = add(sigma, sigma);
    let a = sub(mul(sigma, sigma), mul(b, cap(margin, MOST_KERNEL)));
    if add(a, b) <= slack {
        return Shrinking(1.0, min(sub(slack, add(a, b)), MOST_KERNEL));
    }
    let doubled = add(slack, slack);
    let discriminant = max(add(mul(b, b), mul(add(a, a), doubled)), 0.0);
    return Shrinking(min(snap(div(doubled, add(b, root(discriminant)))), 1.0), 0.0);
}

fn largest_first(margin: f32) -> u32 {
    let bits = bits_of(margin);
    return select(0x7fffffffu - bits, bits, (bits >> 31u) == 1u);
}
