//! The Parquet and Arrow readers panic on some damaged files. This module turns such a panic into an error.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::data::meter::Meter;
use crate::error::Result;

pub(super) fn guarded<T, E: Display>(meter: &Meter, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read));
    outcome.map_err(|_| meter.fault("its parts do not fit together"))?.map_err(|cause| meter.fault(cause))
}
