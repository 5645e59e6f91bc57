//! A stub for the Parquet and Arrow readers, in builds without the `arrow` feature.

use crate::data::input::Columnar;
use crate::data::meter::Meter;
use crate::data::table::Table;
use crate::error::{Result, refuse};

pub(in crate::data) fn read(
    columns: Columnar,
    meter: &Meter,
    _: &[(String, String)],
    _: &mut Table,
) -> Result<()> {
    refuse!(
        "{}: this build reads no {} files; turn on its `arrow` feature",
        meter.file,
        columns.format().title()
    )
}
