// Kernels; `src/learner/kernel.rs` is the twin.
//import portable

struct Kernel { gamma: f32, coef0: f32, degree: u32 }

fn is_gaussian(kernel: Kernel) -> bool {
    return kernel.degree == 0u;
}

fn unit(kernel: Kernel) -> f32 {
    return select(1.0, UNCARRY, is_gaussian(kernel));
}

fn plain(kernel: Kernel, carried: f32) -> f32 {
    return snap(mul(carried, unit(kernel)));
}

fn is_near(kernel: Kernel, norms: f32) -> bool {
    return mul(norms, kernel.gamma) <= NEAR;
}

fn gaussian(kernel: Kernel, squared_distance: f32) -> f32 {
    return carried_exp(mul(squared_distance, negate(kernel.gamma)));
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

fn own_value(kernel: Kernel, q: f32) -> f32 {
    return select(polynomial(kernel, q), 1.0, is_gaussian(kernel));
}
