// The arithmetic contract on a GPU; `src/math` is the twin. No other shader may use a float operator, or look at a
// float's bits.
//import progress

const SIGN = 0x80000000u;

// WGSL never promises the sign of a zero. Tests make every one negative, to show that no result depends on it.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(select(bits, SIGN, NEGATIVE_ZEROS && bits == 0u)); }
// A zero becomes +0 wherever its sign could show: in a key, or in what the host reads.
fn bits_of(x: f32) -> u32 { return select(bitcast<u32>(x), 0u, TIDIES && bitcast<u32>(x) == SIGN); }
fn tidy(x: f32) -> f32 { return bitcast<f32>(bits_of(x)); }

// A compiler cannot fuse or reassociate across an OR with a zero that it cannot see, nor fold a literal behind one.
fn pin(x: f32) -> f32 { return from_bits(bitcast<u32>(x) | zero); }
fn mul(a: f32, b: f32) -> f32 { return pin(a * b); }
fn add(a: f32, b: f32) -> f32 { return pin(a + b); }
fn sub(a: f32, b: f32) -> f32 { return pin(a - b); }
fn pin4(x: vec4f) -> vec4f { return vec4(pin(x.x), pin(x.y), pin(x.z), pin(x.w)); }
fn mul4(a: vec4f, b: vec4f) -> vec4f { return pin4(a * b); }
fn add4(a: vec4f, b: vec4f) -> vec4f { return pin4(a + b); }
fn sub4(a: vec4f, b: vec4f) -> vec4f { return pin4(a - b); }
fn negate(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ SIGN); }

// An integer test, so that it holds for -0 and for subnormals however the device treats them.
fn reaches(x: f32, least: f32) -> bool { return (bitcast<u32>(x) & ~SIGN) >= bitcast<u32>(least); }
fn keep(x: f32, wanted: bool) -> f32 { return from_bits(select(0u, bitcast<u32>(x), wanted)); }
fn snap_at(x: f32, least: f32) -> f32 { return keep(x, reaches(x, least)); }
fn snap(x: f32) -> f32 { return snap_at(x, LEAST_VALUE); }
fn snap4(x: vec4f) -> vec4f { return vec4(snap(x.x), snap(x.y), snap(x.z), snap(x.w)); }
fn snap_step(tau: f32) -> f32 { return snap_at(tau, LEAST_STEP); }
fn cap(x: f32, most: f32) -> f32 { return max(min(x, most), negate(most)); }

// Correctly rounded a / b, for a normal b: an integer remainder corrects the hardware's guess.
// Tiny quotients give +0, and huge quotients give the largest f32.
fn div(a: f32, b: f32) -> f32 {
    let ua = bitcast<i32>(a);
    let ub = bitcast<i32>(b);
    let m0 = (ua & 0x7fffff) | 0x800000;
    let mb = (ub & 0x7fffff) | 0x800000;
    let low = u32(m0 < mb);
    let ma = m0 << low;
    let ea = (ua >> 23u) & 255;
    let e = ea - ((ub >> 23u) & 255) + 127 - i32(low);
    let inv = 1.0 / f32(mb);
    let q0 = i32(f32(ma) * inv * 8388608.0);
    let q1 = q0 + i32(round(f32((ma << 23u) - q0 * mb) * inv));
    let r2 = 2 * ((ma << 23u) - q1 * mb);
    let q = q1 + i32(r2 > mb) - i32(r2 < -mb);
    let mag = min((u32(clamp(e, 1, 255) - 1) << 23u) + u32(q), 0x7f7fffffu);
    return bitcast<f32>(select(mag | (bitcast<u32>(ua ^ ub) & SIGN), 0u, (ea == 0) | (e < 1)));
}

// Correctly rounded sqrt(|a|). Zero gives +0.
fn root(a: f32) -> f32 {
    let ua = bitcast<u32>(a);
    let e = (ua >> 23u) & 255u;
    let m = ((ua & 0x7fffffu) | 0x800000u) << (1u - (e & 1u));
    let s = sqrt(f32(m) * 8388608.0);
    var q = u32(i32(s));
    q += bitcast<u32>(i32(round(f32(bitcast<i32>((m << 23u) - q * q)) * 0.5 / s)));
    let r = bitcast<i32>((m << 23u) - q * q);
    q = q + u32(r > i32(q)) - u32(r <= -i32(q));
    return bitcast<f32>(select(((((e + 127u) >> 1u) - 1u) << 23u) + q, 0u, e == 0u));
}

// 2^40 exp(x), snapped, for x <= 0; `src/math/exp.rs` explains it. Hexadecimal, so that no parser rounds.
fn carried_exp(x0: f32) -> f32 {
    let rounder = pin(12582952.0);
    let x = max(x0, -60.0);
    let rounded = add(mul(x, pin(0x1.715476p+0f)), rounder);
    let n = sub(rounded, rounder);
    let r = sub(sub(x, mul(n, pin(0x1.63p-1f))), mul(n, pin(-0x1.bd0106p-13f)));
    var p = add(mul(r, pin(0x1.a0d2cep-13f)), pin(0x1.6e879cp-10f));
    p = add(mul(p, r), pin(0x1.11121p-7f));
    p = add(mul(p, r), pin(0x1.555382p-5f));
    p = add(mul(p, r), pin(0x1.555554p-3f));
    p = add(mul(p, r), pin(0.5));
    p = add(add(mul(mul(p, r), r), r), pin(1.0));
    return snap(bitcast<f32>(bitcast<u32>(p) + (bitcast<u32>(rounded) << 23u)));
}

// log x, for a positive normal x; `src/math/log.rs` explains it.
fn logarithm(x: f32) -> f32 {
    let bits = bitcast<u32>(x) + (0x3f800000u - 0x3f3504f3u);
    let n = sub(bitcast<f32>((bits >> 23u) | 0x4b000000u), pin(8388735.0));
    let f = sub(bitcast<f32>((bits & 0x7fffffu) + 0x3f3504f3u), pin(1.0));
    var p = add(mul(f, pin(0x1.204376p-4f)), pin(-0x1.d7a37p-4f));
    p = add(mul(p, f), pin(0x1.de4a34p-4f));
    p = add(mul(p, f), pin(-0x1.fcba9ep-4f));
    p = add(mul(p, f), pin(0x1.23d37ep-3f));
    p = add(mul(p, f), pin(-0x1.555cap-3f));
    p = add(mul(p, f), pin(0x1.999d58p-3f));
    p = add(mul(p, f), pin(-0x1.fffff8p-3f));
    p = add(mul(p, f), pin(0x1.555554p-2f));
    let square = mul(f, f);
    let small = sub(add(mul(mul(p, f), square), mul(n, pin(-0x1.bd0106p-13f))), mul(square, pin(0.5)));
    return add(add(f, small), mul(n, pin(0x1.63p-1f)));
}

// x minus the nearest whole number; `src/math/sine.rs` explains this and the next two functions.
fn fraction(unlimited: f32) -> f32 {
    let x = cap(unlimited, MOST_TURNS);
    return sub(x, sub(add(x, pin(12582912.0)), pin(12582912.0)));
}

fn quarter_sine(r: f32) -> f32 {
    let square = mul(r, r);
    var p = add(mul(square, pin(0x1.3e1852p+5f)), pin(-0x1.325364p+6f));
    p = add(mul(p, square), pin(0x1.4668f2p+6f));
    p = add(mul(p, square), pin(-0x1.4abbc4p+5f));
    return mul(add(mul(p, square), pin(0x1.921fb6p+2f)), r);
}

fn cosine_and_sine(turns: f32) -> vec2f {
    let r = snap(fraction(turns));
    return vec2(quarter_sine(sub(pin(0.25), abs(r))), quarter_sine(max(min(r, sub(pin(0.5), r)), sub(pin(-0.5), r))));
}

// The nearest f32 to n. Each 16-bit half converts exactly, so only their sum rounds.
fn from_count(n: u32) -> f32 {
    let offset = pin(8388608.0);
    let high = sub(bitcast<f32>(0x4b000000u | (n >> 16u)), offset);
    return add(mul(high, pin(65536.0)), sub(bitcast<f32>(0x4b000000u | (n & 0xffffu)), offset));
}

fn scramble(x: u32) -> u32 {
    var bits = (x ^ (x >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return bits ^ (bits >> 16u);
}
