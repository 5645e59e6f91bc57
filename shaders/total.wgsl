// A running sum that stays accurate in f32; `src/math/total.rs` is the twin.
//import portable

struct Total { span: f32, high: f32, low: f32 }

fn fold_total(total: Total) -> Total {
    let sum = add(total.high, total.span);
    let taken = sub(sum, total.high);
    let lost = add(sub(total.high, sub(sum, taken)), sub(total.span, taken));
    let low = add(total.low, lost);
    let high = add(sum, low);
    return Total(0.0, high, sub(low, sub(high, sum)));
}

fn tidy_total(total: Total) -> Total {
    return Total(tidy(total.span), tidy(total.high), tidy(total.low));
}
