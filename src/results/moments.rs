//! Mean and standard deviation over permutations.

use super::Cell;

/// Welford's running moments. Their bits depend on the order of the values, which is always that of the streams.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub count: u32,
    mean: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let offset = value - self.mean;
        self.mean += offset / f64::from(self.count);
        self.squares += offset * (value - self.mean);
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// The sample's.
    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1).then(|| (self.squares / f64::from(self.count - 1)).sqrt())
    }

    pub fn cells(&self) -> [Cell; 2] {
        [self.mean(), self.deviation()].map(Cell::from)
    }

    pub fn columns(metric: &str) -> [String; 2] {
        [format!("{metric}_mean"), format!("{metric}_sd")]
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}
