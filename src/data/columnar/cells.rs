//! Presents Arrow arrays to the encoder as a batch of rows.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, Float16Type, Float32Type, Float64Type,
    Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayRef, StringViewArray};
use arrow_schema::DataType;

use crate::data::dataset::is_in_range;
use crate::data::table::{Batch, plain_number};
use crate::words::Shortest;

/// Downcasts an array to its concrete type, and runs the arm for integers, for floats or for any other type.
macro_rules! by_number {
    ($array:expr, |$own:ident| whole: $whole:expr, float: $float:expr, other: $other:expr) => {
        by_number!(@ $array, $own, $other, [
            Int8 Int8Type $whole, Int16 Int16Type $whole, Int32 Int32Type $whole, Int64 Int64Type $whole,
            UInt8 UInt8Type $whole, UInt16 UInt16Type $whole, UInt32 UInt32Type $whole, UInt64 UInt64Type $whole,
            Float32 Float32Type $float, Float64 Float64Type $float
        ])
    };
    (@ $array:expr, $own:ident, $other:expr, [$($variant:ident $type:ident $arm:expr),+]) => {
        match $array.data_type() {
            $(DataType::$variant => {
                let $own = $array.as_primitive::<$type>();
                $arm
            })+
            _ => $other,
        }
    };
}

fn float_text(text: impl ToString) -> Cow<'static, str> {
    Some(text.to_string()).filter(|text| text != "NaN").unwrap_or_default().into()
}

/// Most cells end in plain characters, which is much quicker to see than that they are no Unicode spaces.
#[inline]
fn trimmed(text: &str) -> Cow<'_, str> {
    let ends = [text.as_bytes().first(), text.as_bytes().last()];
    if ends.iter().flatten().all(|byte| byte.is_ascii_graphic()) { text } else { text.trim() }.into()
}

fn text(array: &dyn Array, at: usize) -> Cow<'_, str> {
    match array.data_type() {
        _ if array.is_null(at) => "".into(),
        DataType::Utf8 => trimmed(array.as_string::<i32>().value(at)),
        DataType::LargeUtf8 => trimmed(array.as_string::<i64>().value(at)),
        DataType::Utf8View => trimmed(array.as_string_view().value(at)),
        DataType::Boolean => if array.as_boolean().value(at) { "1" } else { "0" }.into(),
        DataType::Float16 => float_text(array.as_primitive::<Float16Type>().value(at).to_f64()),
        DataType::Decimal32(..) => array.as_primitive::<Decimal32Type>().value_as_string(at).into(),
        DataType::Decimal64(..) => array.as_primitive::<Decimal64Type>().value_as_string(at).into(),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(at).into(),
        DataType::Decimal256(..) => array.as_primitive::<Decimal256Type>().value_as_string(at).into(),
        _ => by_number!(array, |own|
            whole: itoa::Buffer::new().format(own.value(at)).to_owned().into(),
            float: float_text(Shortest(own.value(at))),
            other: "".into()
        ),
    }
}

/// Dates and times as the whole numbers that Arrow stores, which have the same order. Any other array stays as it is.
fn ticks(array: ArrayRef) -> ArrayRef {
    let whole = match array.data_type().primitive_width().filter(|_| array.data_type().is_temporal()) {
        Some(4) => DataType::Int32,
        Some(8) => DataType::Int64,
        _ => return array,
    };
    array.to_data().into_builder().data_type(whole).build().map_or(array, arrow_array::make_array)
}

struct Cells {
    array: ArrayRef,
    /// For a dictionary array: its values, and each row's index into them.
    lookup: Option<(ArrayRef, Vec<usize>)>,
    /// The array as Parquet's text always comes, so that its type is not worked out again for each cell.
    strings: Option<StringViewArray>,
}

impl Cells {
    fn new(array: ArrayRef) -> Self {
        let dictionary = array.as_any_dictionary_opt().filter(|own| !own.values().is_empty());
        Self {
            lookup: dictionary.map(|own| (ticks(own.values().clone()), own.normalized_keys())),
            strings: array.as_string_view_opt().cloned(),
            array: ticks(array),
        }
    }

    #[inline]
    fn text(&self, row: usize) -> Cow<'_, str> {
        match (&self.strings, &self.lookup) {
            (Some(strings), _) if strings.is_valid(row) => trimmed(strings.value(row)),
            (_, Some((values, keys))) if self.array.is_valid(row) => text(values, keys[row]),
            _ => text(&self.array, row),
        }
    }

    /// Writes the numbers in `rows` to every `stride`th element of `numbers`.
    #[allow(clippy::unnecessary_cast, reason = "one arm serves f32 and f64")]
    fn numbers(&self, rows: Range<usize>, numbers: &mut [f64], stride: usize) {
        let (array, places) = (&self.array, numbers.iter_mut().step_by(stride));
        let plain = |number: f64| if is_in_range(number) { number } else { f64::NAN };
        by_number!(array, |own|
            whole: places.zip(&own.values()[rows.clone()]).for_each(|(place, &x)| *place = x as f64),
            float: places.zip(&own.values()[rows.clone()]).for_each(|(place, &x)| *place = plain(x as f64)),
            other: places.zip(rows.clone()).for_each(|(place, row)| *place = plain_number(self.text(row).as_bytes()))
        );
        if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
            let nulls = rows.enumerate().filter(|&(_, row)| nulls.is_null(row));
            nulls.for_each(|(at, _)| numbers[at * stride] = f64::NAN);
        }
    }
}

pub(super) struct Columns {
    /// Indexed by position in the table. `None` for a column that is not used.
    cells: Vec<Option<Cells>>,
    /// The batch's range among all the rows of the table.
    rows: Range<usize>,
    /// True if a column has a non-integer numeric type, which CSV would write with a decimal point.
    has_fractions: bool,
}

impl Columns {
    pub fn new(width: usize, arrays: impl Iterator<Item = (usize, ArrayRef)>, rows: Range<usize>) -> Self {
        let (mut cells, mut has_fractions) = (Vec::from_iter((0..width).map(|_| None)), false);
        for (column, array) in arrays {
            has_fractions |= array.data_type().is_numeric() && !array.data_type().is_integer();
            cells[column] = Some(Cells::new(array));
        }
        Self { cells, rows, has_fractions }
    }

    /// A lower bound on the batch's size as CSV, and the most bytes of text in any one row.
    pub fn text_bytes(&self) -> (u64, u64) {
        let (mut lengths, cells) = (vec![0; self.rows.len()], || self.cells.iter().flatten());
        for own in cells().filter(|own| !own.array.data_type().is_numeric()) {
            lengths.iter_mut().enumerate().for_each(|(row, length)| *length += own.text(row).len() as u64);
        }
        let separators = (cells().count() * self.rows.len()) as u64;
        (separators + lengths.iter().sum::<u64>(), lengths.into_iter().max().unwrap_or(0))
    }
}

impl Batch for Columns {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn numbers(&self, rows: Range<usize>, columns: &[usize], numbers: &mut [f64]) {
        for (slot, cells) in columns.iter().filter_map(|&column| self.cells[column].as_ref()).enumerate() {
            cells.numbers(rows.clone(), &mut numbers[slot..], columns.len());
        }
    }

    fn cell(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.cells[column].as_ref().map(|cells| cells.text(row)).unwrap_or_default()
    }

    fn number(&self, row: usize) -> usize {
        self.rows.start + row
    }

    fn has_point(&self, _: usize, _: &[usize]) -> bool {
        self.has_fractions
    }
}

/// Number of rows in a batch that is large enough to be worth sending to another thread.
pub(super) fn batch_rows(columns: usize) -> usize {
    ((1 << 17) / columns.max(1)).max(64)
}
