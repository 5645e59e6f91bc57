//! Locks that outlive a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No panic leaves what these locks hold half changed.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
