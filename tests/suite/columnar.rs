//! Parquet and Arrow files give what the same cells do as CSV.
#![cfg(feature = "arrow")]

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, DictionaryArray, Float64Array, Int32Array,
    Int64Array, RecordBatch, StringArray,
};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use parquet::arrow::ArrowWriter;

use crate::archives::zipped;
use crate::hostile;
use crate::mutations::damage;
use crate::readers::streams;
use crate::support::Workspace;

const CSV: &str = "size,zip,paid,price,colour,y\n1.5,10,1,0.10,red,a\n,9,0,-12.34,,b\n4,10,,7.00,blue,a\n0,77,1,0.30,red,b\n";
const OPTIONS: &str = "--missing mean --categorical zip --scale standard";

fn columns() -> Vec<(&'static str, ArrayRef)> {
    let prices = Decimal128Array::from(vec![10, -1234, 700, 30]).with_precision_and_scale(9, 2).unwrap();
    vec![
        ("size", Arc::new(Float64Array::from(vec![Some(1.5), None, Some(4.0), Some(0.0)]))),
        ("zip", Arc::new(Int64Array::from(vec![10, 9, 10, 77]))),
        ("paid", Arc::new(BooleanArray::from(vec![Some(true), Some(false), None, Some(true)]))),
        ("price", Arc::new(prices)),
        (
            "colour",
            Arc::new(DictionaryArray::<Int8Type>::from_iter([Some("red"), None, Some("blue"), Some("red")])),
        ),
        ("y", Arc::new(StringArray::from(vec!["a", "b", "a", "b"]))),
    ]
}

/// As Parquet, an Arrow file and an Arrow stream, each in two batches.
fn files(columns: Vec<(&str, ArrayRef)>) -> [Vec<u8>; 3] {
    let table = RecordBatch::try_from_iter(columns).unwrap();
    let mut parquet = ArrowWriter::try_new(Vec::new(), table.schema(), None).unwrap();
    let mut file = FileWriter::try_new(Vec::new(), &table.schema()).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &table.schema()).unwrap();
    for batch in [table.slice(0, 1), table.slice(1, table.num_rows() - 1)] {
        parquet.write(&batch).and_then(|()| parquet.flush()).unwrap();
        file.write(&batch).and_then(|()| stream.write(&batch)).unwrap();
    }
    [parquet.into_inner().unwrap(), file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

#[test]
fn typed_columns_give_the_bits_of_the_same_table_as_csv() {
    for file in files(columns()) {
        assert_eq!(streams(&file, OPTIONS), streams(CSV, OPTIONS));
        assert_eq!(streams(zipped(&[("a", &file)]), OPTIONS), streams(CSV, OPTIONS));
        assert_eq!(streams(&file, "--missing zero --rows 3"), streams(CSV, "--missing zero --rows 3"));
        Workspace::new()
            .with("data", &file)
            .refuse("sweep data pa", &["row 2, column 1 (`size`)", "--missing"]);
    }
}

#[test]
fn a_model_of_one_format_predicts_any_other_by_name() {
    let workspace = Workspace::new().with("table.csv", CSV);
    workspace.succeed(&format!("sweep table.csv pa {OPTIONS} --out out"));
    let expected = workspace.succeed("predict out/model.json table.csv --scores").stdout;
    for file in files(columns().into_iter().rev().collect()) {
        std::fs::write(workspace.path("other"), file).unwrap();
        assert_eq!(workspace.succeed("predict out/model.json other --scores").stdout, expected);
    }
}

#[test]
fn a_date_is_named_and_an_index_is_left_out() {
    let mut columns = columns();
    columns.insert(0, ("day", Arc::new(Date32Array::from(vec![1, 2, 3, 4]))));
    columns.push(("__index_level_0__", Arc::new(Int64Array::from(vec![7, 3, 9, 1]))));
    for file in files(columns) {
        let notes = Workspace::new().with("data", &file).succeed(&format!("sweep data pa {OPTIONS}")).stderr;
        assert!(notes.contains("column 1 (`day`)") && notes.contains("left out"), "{notes}");
        assert_eq!(streams(file, OPTIONS), streams(CSV, OPTIONS));
    }
}

#[test]
fn a_cut_file_is_refused_and_the_limits_hold() {
    for file in files(columns()) {
        for length in [12, file.len() / 2 + 1, file.len() - 11] {
            let workspace = Workspace::new().with("data", &file[..length]);
            workspace.refuse("sweep data pa --missing zero", &["data: ", "damaged or cut short"]);
        }
        Workspace::new()
            .with("data", &file)
            .refuse("sweep data pa --missing zero --max-line 3", &["--max-line"]);
    }
    let words: ArrayRef = Arc::new(StringArray::from(vec!["a word that compresses well"; 9000]));
    let [parquet, ..] = files(vec![("a", words.clone()), ("y", words)]);
    Workspace::new().with("data", parquet).refuse("sweep data pa --max-size 64K", &["--max-size"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_small_file_that_expands_to_gigabytes_meets_the_limit_before_memory_runs_out() {
    use arrow_ipc::writer::IpcWriteOptions;
    use parquet::arrow::arrow_writer::ArrowWriterOptions;
    use parquet::basic::Encoding;
    use parquet::file::properties::WriterProperties;

    let table =
        |column: ArrayRef| RecordBatch::try_from_iter([("a", column.clone()), ("y", column)]).unwrap();
    let words = table(Arc::new(StringArray::from(vec!["x".repeat(30_000); 100])));
    let by_prefix =
        WriterProperties::builder().set_dictionary_enabled(false).set_encoding(Encoding::DELTA_BYTE_ARRAY);
    let mut files = Vec::from([WriterProperties::builder(), by_prefix].map(|properties| {
        let properties =
            properties.set_statistics_enabled(parquet::file::properties::EnabledStatistics::None).build();
        let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        let mut writer = ArrowWriter::try_new_with_options(Vec::new(), words.schema(), options).unwrap();
        (0..200).for_each(|_| writer.write(&words).unwrap());
        (writer.into_inner().unwrap(), 1_000_000)
    }));
    let zeros = table(Arc::new(Int64Array::from(vec![0; 20_000_000])));
    let zstd =
        || IpcWriteOptions::default().try_with_compression(Some(arrow_ipc::CompressionType::ZSTD)).unwrap();
    let mut file = FileWriter::try_new_with_options(Vec::new(), &zeros.schema(), zstd()).unwrap();
    let mut stream = StreamWriter::try_new_with_options(Vec::new(), &zeros.schema(), zstd()).unwrap();
    file.write(&zeros).and_then(|()| stream.write(&zeros)).unwrap();
    files.extend([file.into_inner(), stream.into_inner()].map(|bytes| (bytes.unwrap(), 250_000)));
    for (at, (file, kibibytes)) in files.into_iter().enumerate() {
        let output = Workspace::new().with("data", file).run_within(kibibytes, "inspect data");
        assert!(
            output.code == 2 && output.stderr.contains("--max-expansion"),
            "file {at}: {}",
            output.stderr
        );
    }
}

#[test]
fn damaged_files_never_panic() {
    damage(&files(columns()).map(|file| [&[4], &file[..]].concat()), hostile::data);
}

#[test]
fn a_live_sweep_predicts_each_batch_of_an_arrow_stream_before_the_next_comes() {
    let batch = |rows: i32| {
        let column =
            |of: fn(i32) -> i32| Arc::new(Int32Array::from_iter_values((0..rows).map(of))) as ArrayRef;
        RecordBatch::try_from_iter([("x", column(|at| at % 7 - 3)), ("y", column(|at| at % 7 / 4))]).unwrap()
    };
    let workspace = Workspace::new();
    let mut command = workspace.process("live - pa1 --predictions - --no-report --out out");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut stream = StreamWriter::try_new(child.stdin.take().unwrap(), &batch(0).schema()).unwrap();
    for rows in [10_000, 7, 14] {
        stream.write(&batch(rows)).and_then(|()| stream.flush()).unwrap();
        let last = lines.by_ref().take(rows as usize).last().unwrap().unwrap();
        assert_eq!(last, ((rows - 1) % 7 / 4).to_string());
    }
    drop(stream.into_inner());
    assert!(child.wait().unwrap().success());
    assert_eq!(workspace.column("out/streams.csv", "rounds"), ["10021"]);
}
