//! The scores of a kernel expansion in f64, for a block of rows at a time. A row is a SIMD lane.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::data::{Examples, Row};
use crate::engine::Interrupter;
use crate::error::Result;
use crate::learner::Kernel;
use crate::model::Model;

const COLUMNS: usize = 64;
type Line = [f64; COLUMNS];

/// One feature of a block's rows. A load across two cache lines would cost double.
#[repr(align(64))]
struct Feature(Line);

/// Returns the scores as `[row][output]`. `features` maps each of the data's features to the model's feature.
pub(super) fn expansion_scores(
    model: &Model,
    kernel: Kernel,
    data: &Examples,
    features: &[Option<usize>],
    interrupter: &Interrupter,
) -> Result<Vec<f64>> {
    let (support, level) = (&model.support, Level::new());
    let size = |data: &Examples, row: &Row| {
        kernel.exact_size(data.entries_of(row).iter().map(|entry| entry.value.into()))
    };
    let sizes: Vec<f64> = support.rows.iter().map(|row| size(support, row)).collect();
    let score = |line_of: &mut Vec<u32>, rows: &[Row]| {
        interrupter.fail_if_stopping()?;
        // Line 0 stands for the features that the block lacks.
        let (mut lines, mut used, mut own) = (vec![Feature([0.0; COLUMNS])], Vec::new(), [0.0; COLUMNS]);
        for (column, row) in rows.iter().enumerate() {
            own[column] = size(data, row);
            for entry in data.entries_of(row) {
                let Some(feature) = features[entry.feature as usize] else { continue };
                if line_of[feature] == 0 {
                    line_of[feature] = lines.len() as u32;
                    lines.push(Feature([0.0; COLUMNS]));
                    used.push(feature);
                }
                lines[line_of[feature] as usize].0[column] = entry.value.into();
            }
        }
        let block = Block { lines: &lines, line_of, sizes: own };
        let scores = dispatch!(level, _ => block.scores(model, kernel, &sizes));
        used.into_iter().for_each(|feature| line_of[feature] = 0);
        Ok(Vec::from_iter((0..rows.len()).flat_map(|column| scores.iter().map(move |line| line[column]))))
    };
    let blocks = data.rows.par_chunks(COLUMNS).map_init(|| vec![0; support.features], score);
    Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
}

struct Block<'a> {
    lines: &'a [Feature],
    line_of: &'a [u32],
    sizes: Line,
}

impl Block<'_> {
    #[inline(always)]
    fn scores(&self, model: &Model, kernel: Kernel, sizes: &[f64]) -> Vec<Line> {
        let support = &model.support;
        let mut scores = vec![[0.0; COLUMNS]; support.outputs];
        for ((row, &size), alphas) in
            support.rows.iter().zip(sizes).zip(model.weights.chunks(support.outputs))
        {
            let entries = support.entries_of(row).iter();
            let pairs = entries
                .map(|s| (&self.lines[self.line_of[s.feature as usize] as usize].0, f64::from(s.value)));
            let values = kernel.exact(pairs, &self.sizes, size);
            for (scores, &alpha) in scores.iter_mut().zip(alphas) {
                for column in 0..COLUMNS {
                    scores[column] += f64::from(alpha) * values[column];
                }
            }
        }
        scores
    }
}
