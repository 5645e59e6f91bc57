// The mathematics of the kernels; `src/learner/kernel.rs` is the twin.
//import portable

struct Kernel { kind: u32, gamma: f32, coef0: f32, degree: u32 }

fn is_radial(kernel: Kernel) -> bool {
    return kernel.kind != POLYNOMIAL;
}

fn unit(kernel: Kernel) -> f32 {
    return select(1.0, UNCARRY, is_radial(kernel));
}

fn plain(kernel: Kernel, carried: f32) -> f32 {
    return snap(mul(carried, unit(kernel)));
}

fn own_value(kernel: Kernel, q: f32) -> f32 {
    return select(polynomial(kernel, q), 1.0, is_radial(kernel));
}

// Whether to sum products of features, rather than differences. `norms` is the sum of the two rows' squared norms.
fn multiplies(kernel: Kernel, norms: f32) -> bool {
    return !is_radial(kernel) || (kernel.kind == GAUSSIAN && mul(norms, kernel.gamma) <= NEAR);
}

// What one feature adds to the sum.
fn feature_term(kernel: Kernel, is_product: bool, a: f32, b: f32) -> f32 {
    let difference = sub(a, b);
    let product = mul(select(difference, a, is_product), select(difference, b, is_product));
    return select(product, abs(difference), kernel.kind == LAPLACIAN);
}

fn carry(kernel: Kernel, is_product: bool, norms: f32, sum: f32) -> f32 {
    if !is_radial(kernel) {
        return polynomial(kernel, sum);
    }
    let apart = select(sum, max(sub(norms, add(sum, sum)), 0.0), is_product);
    return carried_exp(mul(apart, negate(kernel.gamma)));
}

fn polynomial(kernel: Kernel, product: f32) -> f32 {
    let base = snap(cap(add(mul(product, kernel.gamma), kernel.coef0), MOST_KERNEL));
    var power = base;
    for (var bit = 31u - countLeadingZeros(max(kernel.degree, 1u)); bit > 0u; bit--) {
        power = snap(cap(mul(power, power), MOST_KERNEL));
        if ((kernel.degree >> (bit - 1u)) & 1u) == 1u {
            power = snap(cap(mul(power, base), MOST_KERNEL));
        }
    }
    return power;
}
