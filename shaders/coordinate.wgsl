// What a step does to one weight, under a rule that keeps state for each weight; `src/learner/coordinate.rs` is the twin.
//import confidence

// `x` is the weight's entry of the direction, and `rate` is the result of `rate_after`.
fn update_coordinate(words: vec2f, x: f32, step: f32, rate: f32) -> Updated {
    if HAS_VARIANCES {
        return shrink(words.x, x, step, rate);
    }
    return adapt(words.x, rate, mul(step, x));
}
