//! Certifies the papers' theorems against what streams really did, in f64. `docs/bounds.md` states them.

mod comparator;
mod expansion;
mod loss;
mod projected;
mod realised;
mod statements;

pub(crate) use self::comparator::{Comparator, Space, Supplied};
pub(crate) use self::loss::Loss;
pub(crate) use self::projected::Projected;
pub(crate) use self::statements::{STOPPED, Subject, certify, has_statements};
pub(crate) use realised::{Certificate, Realised};
