//! How much each example counts: its sample weight times its class weight.

use std::ops::Range;

use super::labels::Matcher;
use super::{ClassWeight, Coding, Dataset, Examples, Label, Task};
use crate::error::{Result, excerpt, refuse, shortlist};
use crate::words::number_text;

pub(crate) fn is_weight(value: f64) -> bool {
    // Compare in f32, so that a valid weight stays valid after it is rounded to f32.
    value == 0.0 || (1e-6..=1e6).contains(&(value as f32))
}

fn check_factor(value: f64) -> Result<f64> {
    if !(value.is_finite() && value >= 0.0) {
        refuse!("the weight {} is negative or not finite; give one of 0 or more", number_text(value));
    }
    Ok(value)
}

/// Validates a weight from a file. `number` is the parsed `text`, or `None` if it did not parse.
pub(super) fn read_weight(text: &str, number: Option<f64>) -> Result<f64> {
    let Some(number) = number else {
        refuse!("the weight `{}` is not a number; write it like 1.5 or 2e-3", excerpt(text));
    };
    check_factor(number)
}

impl Dataset {
    /// Gives each row a sample weight, which is 0 or from 1e-6 to 1e6. The candidates of one example must have equal weights.
    pub fn with_weights(mut self, weights: impl IntoIterator<Item = f64>) -> Result<Self, crate::Error> {
        self.weights = weights.into_iter().collect();
        self.check_length(self.weights.len(), "weights")?;
        for (row, &weight) in self.weights.iter().enumerate() {
            check_factor(weight).map_err(|error| error.at(self.place(row)))?;
        }
        Ok(self)
    }

    pub(super) fn weight_of(&self, group: &Range<usize>) -> Result<f64> {
        let Some(own @ [first, ..]) = self.weights.get(group.clone()) else { return Ok(1.0) };
        if let Some(other) = own.iter().position(|weight| weight != first) {
            refuse!(
                "{}: the candidates of one example differ in weight; give them one",
                self.place(group.start + other)
            );
        }
        Ok(*first)
    }
}

impl Coding {
    fn class_weights(&self, wish: &ClassWeight, examples: &Examples) -> Result<Vec<f64>> {
        if self.classes.is_empty() || self.problem.task == Task::Multilabel {
            refuse!("--class-weight needs one class for each row, which this task lacks; use --weight");
        }
        let ClassWeight::Table(table) = wish else {
            let mut counts = vec![0.0; self.classes.len()];
            examples.examples.iter().for_each(|example| counts[examples.class_of(example)] += 1.0);
            let (all, present) =
                (counts.iter().sum::<f64>(), counts.iter().filter(|&&count| count > 0.0).count());
            let weight = |&count: &f64| if count > 0.0 { all / (present as f64 * count) } else { 1.0 };
            return Ok(counts.iter().map(weight).collect());
        };
        let (mut weights, known) = (vec![None; self.classes.len()], Matcher::of_classes(&self.classes, true));
        for (text, weight) in table {
            let label = Label::parse(text);
            let Some(class) = known.find(text) else {
                refuse!(
                    "--class-weight: there is no label `{label}`; use one of {}",
                    shortlist(&self.classes, 8)
                );
            };
            let weight = check_factor(*weight)
                .map_err(|error| error.at(format!("--class-weight, label `{label}`")))?;
            if weights[class].replace(weight).is_some() {
                refuse!("--class-weight: the label `{label}` is given twice; keep one");
            }
        }
        Ok(weights.into_iter().map(|weight| weight.unwrap_or(1.0)).collect())
    }

    /// Resolves `wish` on `examples` to an explicit table of weights, whose classes are named by `labels`.
    pub fn settled(&self, wish: &ClassWeight, examples: &Examples, labels: &[Label]) -> Result<ClassWeight> {
        Ok(ClassWeight::Table(
            labels.iter().map(Label::text).zip(self.class_weights(wish, examples)?).collect(),
        ))
    }

    /// Sets the weights of `examples`, which were built from the row ranges in `groups`.
    pub(super) fn weigh(
        &self,
        data: &Dataset,
        groups: &[Range<usize>],
        wish: Option<&ClassWeight>,
        examples: &mut Examples,
    ) -> Result<()> {
        if wish.is_none() && data.weights.is_empty() {
            return Ok(());
        }
        let by_class = wish.map(|wish| self.class_weights(wish, examples)).transpose()?;
        for (at, group) in groups.iter().enumerate() {
            let of_class = by_class.as_ref().map(|all| all[examples.class_of(&examples.examples[at])]);
            let weight = data.weight_of(group)? * of_class.unwrap_or(1.0);
            if !is_weight(weight) {
                refuse!(
                    "{}: the weight{} is {}, but must be 0 or from 1e-6 to 1e6; rescale the weights",
                    data.place(group.start),
                    if of_class.is_some() { ", with its class's," } else { "" },
                    number_text(weight)
                );
            }
            examples.examples[at].weight = (weight as f32).abs();
        }
        Ok(())
    }
}
