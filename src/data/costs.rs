//! The cost ρ(y, ŷ) of each mistake in a cost-sensitive task.

use ndarray::Array2;

use super::cost_file::read_matrix;
use super::labels::Label;
use super::{Cost, Costs};
use crate::error::{Result, filled, refuse, shortlist};
use crate::words::number_text;

impl Costs {
    /// The matrix, row after row.
    pub(super) fn resolve(&self, classes: &[Label]) -> Result<Vec<Cost>> {
        let size = classes.len();
        let (source, given) = match self {
            Self::File(path) => (path.display().to_string(), Some(read_matrix(path, classes)?)),
            Self::Matrix(matrix) => ("the cost matrix".into(), Some(matrix.clone())),
            Self::Absolute | Self::Squared => ("--costs".into(), None),
        };
        if let Some((rows, columns)) = given.as_ref().map(Array2::dim).filter(|&shape| shape != (size, size))
        {
            let labels = shortlist(classes, 12);
            refuse!(
                "{source}: the matrix is {rows} × {columns}; give {size} × {size} costs, for the labels {labels}"
            );
        }
        let mut costs = filled(Cost::default(), size * size, "the cost matrix")?;
        for (at, cost) in costs.iter_mut().enumerate() {
            let (row, column) = (at / size, at % size);
            let (truth, guess) = (&classes[row], &classes[column]);
            let rho = match (&given, truth.as_number().zip(guess.as_number())) {
                (Some(matrix), _) => matrix[[row, column]],
                (None, Some((a, b))) if *self == Self::Squared => (a - b) * (a - b),
                (None, Some((a, b))) => (a - b).abs(),
                (None, None) => {
                    refuse!("--costs absolute and squared need numeric labels; pass a matrix as --costs FILE")
                }
            };
            let place = || format!("{source}, true label {truth}, prediction {guess}");
            if row != column {
                *cost = positive_cost(rho).map_err(|error| error.at(place()))?;
            } else if rho != 0.0 {
                refuse!(
                    "{}: the diagonal holds {}; a right prediction must cost 0",
                    place(),
                    number_text(rho)
                );
            }
        }
        Ok(costs)
    }
}

pub(super) fn positive_cost(rho: f64) -> Result<Cost> {
    if !(1e-12..=1e12).contains(&rho) {
        refuse!("a mistake costs {}; make the cost positive, from 1e-12 to 1e12", number_text(rho));
    }
    Ok(Cost { rho: rho as f32, root: rho.sqrt() as f32 })
}
