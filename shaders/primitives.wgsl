// Applies the portable functions to the cases of the self-test; `src/backend/gpu/primitives.rs` is the twin.
//import portable
//import progress

struct Case { a: f32, b: f32, c: f32, results: array<u32, PRIMITIVES> }

@group(0) @binding(6) var<storage, read_write> cases: array<Case>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let thread = sign_on(index, WORKGROUP);
    let a = cases[id.x].a;
    let b = cases[id.x].b;
    let c = cases[id.x].c;
    cases[id.x].results = array(
        bits_of(add(mul(a, b), c)),
        bits_of(sub(add(a, b), a)),
        bits_of(mul(mul(a, b), c)),
        bits_of(add(mul(a, b), mul(a, c))),
        bits_of(div(a, b)),
        bits_of(snap(mul(mul(a, pin(LEAST_STEP)), pin(LEAST_VALUE)))),
        bits_of(snap(c)),
        bits_of(root(a)),
        bits_of(carried_exp(negate(abs(a)))),
        bits_of(from_count(bits_of(a))),
        bits_of(sub4(vec4(c), mul4(vec4(a), vec4(b))).w),
        bits_of(negate(c)),
        bits_of(add(keep(b, false), mul(a, c))),
        bits_of(max(min(c, 0.0), negate(abs(c)))),
        bits_of(logarithm(abs(a))),
        bits_of(cosine_and_sine(a).x),
        bits_of(cosine_and_sine(a).y),
    );
    sign_off(thread);
}
