//! How much each example counts: its sample weight times its class's.

use std::ops::Range;

use super::{ClassWeight, Coding, Dataset, Examples, Label, Task};
use crate::error::{Result, excerpt, refuse, shortlist};
use crate::words::number_text;

pub(crate) fn is_weight(value: f64) -> bool {
    // The limits count as they are in f32, so that a weight which has been rounded still is one.
    value == 0.0 || (1e-6..=1e6).contains(&(value as f32))
}

fn check_factor(value: f64) -> Result<f64> {
    if !(value.is_finite() && value >= 0.0) {
        refuse!("the weight {} is negative or not finite; give one of 0 or more", number_text(value));
    }
    Ok(value)
}

/// From a file's text, and the number that it spells.
pub(super) fn read_weight(text: &str, number: Option<f64>) -> Result<f64> {
    let Some(number) = number else {
        refuse!("the weight `{}` is not a number; write it like 1.5 or 2e-3", excerpt(text));
    };
    check_factor(number)
}

impl Dataset {
    /// Gives each row a sample weight, which is 0 or from 1e-6 to 1e6. The candidates of one example share theirs.
    pub fn with_weights(mut self, weights: impl IntoIterator<Item = f64>) -> Result<Self, crate::Error> {
        self.weights = weights.into_iter().collect();
        if self.weights.len() != self.matrix.len() {
            refuse!(
                "there are {} rows but {} weights; give one for each row",
                self.matrix.len(),
                self.weights.len()
            );
        }
        for (row, &weight) in self.weights.iter().enumerate() {
            check_factor(weight).map_err(|error| error.at(self.place(row)))?;
        }
        Ok(self)
    }

    fn weight_of(&self, group: &Range<usize>) -> Result<f64> {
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
    fn class_at(&self, label: &Label) -> Option<usize> {
        self.classes.binary_search_by(|class| class.compare(label)).ok()
    }

    fn class_of(&self, data: &Dataset, row: usize) -> Option<usize> {
        self.class_at(data.labels.of(row).first()?)
    }

    /// The weight of each class, where so many examples have each.
    fn class_weights(&self, wish: &ClassWeight, counts: &[f64]) -> Result<Vec<f64>> {
        if self.classes.is_empty() || self.problem.task == Task::Multilabel {
            refuse!("--class-weight needs one class for each row, which this task lacks; use --weight");
        }
        let ClassWeight::Table(table) = wish else {
            let (all, present) =
                (counts.iter().sum::<f64>(), counts.iter().filter(|&&count| count > 0.0).count());
            let weight = |&count: &f64| if count > 0.0 { all / (present as f64 * count) } else { 1.0 };
            return Ok(counts.iter().map(weight).collect());
        };
        let mut weights = vec![None; self.classes.len()];
        for (text, weight) in table {
            let label = Label::parse(text);
            let Some(class) = self.class_at(&label) else {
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

    fn count_classes(&self, data: &Dataset, groups: &[Range<usize>]) -> Vec<f64> {
        let mut counts = vec![0.0; self.classes.len()];
        groups
            .iter()
            .filter_map(|group| self.class_of(data, group.start))
            .for_each(|class| counts[class] += 1.0);
        counts
    }

    /// The table that `balanced` comes to on all of `data`.
    pub fn balanced_on(&self, data: &Dataset) -> Result<ClassWeight> {
        let counts =
            self.count_classes(data, &Vec::from_iter((0..data.matrix.len()).map(|row| row..row + 1)));
        let weights = self.class_weights(&ClassWeight::Balanced, &counts)?;
        Ok(ClassWeight::Table(self.classes.iter().map(Label::text).zip(weights).collect()))
    }

    /// Sets the weights of the `examples` that were made of `groups`.
    pub(super) fn weigh(
        &self,
        (data, groups): (&Dataset, &[Range<usize>]),
        wish: Option<&ClassWeight>,
        examples: &mut Examples,
    ) -> Result<()> {
        if wish.is_none() && data.weights.is_empty() {
            return Ok(());
        }
        let by_class =
            wish.map(|wish| self.class_weights(wish, &self.count_classes(data, groups))).transpose()?;
        for (group, example) in groups.iter().zip(&mut examples.examples) {
            let of_class =
                by_class.as_ref().zip(self.class_of(data, group.start)).map(|(all, class)| all[class]);
            let weight = data.weight_of(group)? * of_class.unwrap_or(1.0);
            if !is_weight(weight) {
                refuse!(
                    "{}: the weight{} is {}, but must be 0 or from 1e-6 to 1e6; rescale the weights",
                    data.place(group.start),
                    if of_class.is_some() { ", with its class's," } else { "" },
                    number_text(weight)
                );
            }
            example.weight = (weight as f32).abs();
        }
        Ok(())
    }
}
