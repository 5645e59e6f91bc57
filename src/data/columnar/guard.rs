//! The Parquet and Arrow readers panic on some damaged files. This makes that an error.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use crate::data::meter::Meter;
use crate::error::Result;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn guarded<T, E: Display>(meter: &Meter, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static QUIETENED: Once = Once::new();
    QUIETENED.call_once(|| {
        let usual = take_hook();
        set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(false);
    outcome.map_err(|_| meter.fault("its parts do not fit together"))?.map_err(|cause| meter.fault(cause))
}
