//! `--scale running`, and a live sweep's `--missing mean`: statistics of the rows so far, in f64.

use super::{Coding, DataOptions, Missing, Scale, Source};

/// A numeric column's statistics, by Welford's method.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub feature: usize,
    pub count: f64,
    pub mean: f64,
    /// The sum of the squared distances from the mean.
    pub squares: f64,
}

impl Moments {
    fn with(self, x: f64) -> Self {
        let (count, offset) = (self.count + 1.0, x - self.mean);
        let mean = self.mean + offset / count;
        Self { count, mean, squares: self.squares + offset * (x - mean), ..self }
    }

    fn deviation(self) -> f64 {
        (self.squares / self.count.max(1.0)).sqrt()
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Running {
    /// False if the statistics only fill in missing cells.
    pub scales: bool,
    /// Ascending by feature.
    pub columns: Vec<Moments>,
    /// For a sparse format, each feature's largest magnitude.
    pub largest: Vec<f64>,
}

impl Running {
    /// Statistics of no rows, or `None` if the options need none.
    pub fn new(
        Coding { source, transform, .. }: &Coding,
        is_sparse: bool,
        options: &DataOptions,
    ) -> Option<Self> {
        let (scales, features) = (options.scale == Scale::Running, transform.indices.len());
        let numeric = match source {
            _ if is_sparse => Vec::new(),
            Source::Csv(schema) => Vec::from_iter(
                schema
                    .numeric_indices()
                    .iter()
                    .filter_map(|own| transform.indices.binary_search(&own.0).ok()),
            ),
            _ => (0..features).collect(),
        };
        let columns = numeric.into_iter().map(|feature| Moments { feature, ..Moments::default() }).collect();
        let largest = vec![0.0; if is_sparse && scales { features } else { 0 }];
        (scales || (options.is_live && options.missing == Some(Missing::Mean))).then_some(Self {
            scales,
            columns,
            largest,
        })
    }

    /// Rewrites a row, whose features `gaps` are missing. The row counts in its own statistics, and if `is_kept` in later ones.
    pub(super) fn apply(&mut self, row: &mut Vec<(usize, f64)>, gaps: &[usize], is_kept: bool) {
        for (feature, x) in if self.largest.is_empty() { &mut [][..] } else { &mut row[..] } {
            let largest = self.largest[*feature].max(x.abs());
            *x /= largest;
            if is_kept {
                self.largest[*feature] = largest;
            }
        }
        if self.columns.is_empty() {
            return;
        }
        let room = Vec::with_capacity(row.len());
        let mut given = std::mem::replace(row, room).into_iter().peekable();
        for column in &mut self.columns {
            row.extend(std::iter::from_fn(|| given.next_if(|own| own.0 < column.feature)));
            let x = given.next_if(|own| own.0 == column.feature).map_or(0.0, |own| own.1);
            let is_missing = gaps.contains(&column.feature);
            let now = if is_missing { *column } else { column.with(x) };
            let value = match (self.scales, is_missing) {
                (true, false) if now.squares > 0.0 => (x - now.mean) / now.deviation(),
                (true, _) => 0.0,
                (false, true) => now.mean,
                (false, false) => x,
            };
            row.extend((value != 0.0).then_some((column.feature, value)));
            if is_kept {
                *column = now;
            }
        }
        row.extend(given);
    }

    /// Gives a model's coding the present statistics.
    pub fn store_in(&self, Coding { source, transform, .. }: &mut Coding) {
        if !self.scales {
            let Source::Csv(schema) = source else { return };
            let numeric = schema.columns.iter_mut().filter(|column| column.levels.is_none());
            return numeric.zip(&self.columns).for_each(|(column, moments)| column.fill = Some(moments.mean));
        }
        let features = transform.indices.len();
        let largest =
            |at: usize| self.largest.get(at).copied().filter(|&largest| largest > 0.0).unwrap_or(1.0);
        (transform.centres, transform.spreads) = (vec![0.0; features], (0..features).map(largest).collect());
        for column in &self.columns {
            // A column that has never varied stays 0.
            let spread = if column.squares > 0.0 { column.deviation() } else { f64::MAX };
            (transform.centres[column.feature], transform.spreads[column.feature]) = (column.mean, spread);
        }
    }
}
