// What a step does to one weight, under a rule that keeps state for each weight; `src/learner/coordinate.rs` is the twin.
//import confidence

fn named_in(own: Setting) -> vec3f {
    return vec3(own.named[0], own.named[1], own.named[2]);
}

// `x` is the entry of the direction for the weight `w`, `rate` is the result of `rate_after`, and `named` that of `named_in`.
fn update_coordinate(words: vec2f, w: f32, x: f32, step: f32, rate: f32, named: vec3f) -> Updated {
    if HAS_VARIANCES {
        var updated = shrink(words.x, x, step, rate);
        updated.words.x = relaxed(updated.words.x, keep(named.x, x != 0.0));
        return updated;
    } else if RULE_STATE == PROXIMAL {
        return follow_leader(words, rate, named, w, mul(step, x));
    }
    return adapt(words.x, rate, mul(step, x));
}
