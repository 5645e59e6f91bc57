//! A running sum that stays accurate over billions of rounds using f32 alone.

use super::Lanes;

/// The number of rounds summed in plain f32 between folds. Fifteen roundings stay under a relative error of 1e-6.
pub(crate) const SPAN: u32 = 16;

/// The sum is `high + low + span`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Total<V = f32> {
    pub span: V,
    pub high: V,
    pub low: V,
}

impl<V: Lanes> Total<V> {
    #[inline(always)]
    pub fn add(&mut self, term: V) {
        self.span = self.span + term;
    }

    /// Moves `span` into `high` and `low` by Knuth's two-sum, which keeps the rounding error of the addition.
    #[inline(always)]
    pub fn fold(&mut self, lanes: V::Mask) {
        let sum = self.high + self.span;
        let taken = sum - self.high;
        let lost = (self.high - (sum - taken)) + (self.span - taken);
        let low = self.low + lost;
        let high = sum + low;
        self.low = V::select(lanes, low - (high - sum), self.low);
        self.high = V::select(lanes, high, self.high);
        self.span = self.span.keep(!lanes);
    }

    pub fn gather(token: V::Token, total: impl Fn(usize) -> Total) -> Self {
        Self {
            span: V::from_fn(token, |lane| total(lane).span),
            high: V::from_fn(token, |lane| total(lane).high),
            low: V::from_fn(token, |lane| total(lane).low),
        }
    }

    pub fn lane(&self, lane: usize) -> Total {
        Total { span: self.span.lane(lane), high: self.high.lane(lane), low: self.low.lane(lane) }
    }
}

impl Total {
    /// The total nearest to `value`.
    pub fn of(value: f64) -> Self {
        let high = value as f32;
        Self { span: 0.0, high, low: (value - f64::from(high)) as f32 }
    }

    pub fn value(self) -> f64 {
        f64::from(self.high) + f64::from(self.low) + f64::from(self.span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hundred_million_terms_stay_within_one_part_in_a_million() {
        let (mut total, mut exact) = (Total::default(), 0.0);
        for round in 1..=100_000_000_u32 {
            let term = 0.1 + (round % 7) as f32 / 3.0;
            total.add(term);
            exact += f64::from(term);
            if round % SPAN == 0 {
                total.fold(true);
            }
        }
        assert!((total.value() / exact - 1.0).abs() < 1e-6, "{} against {exact}", total.value());
    }
}
