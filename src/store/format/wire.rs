//! Conversions between the library's types and their stored counterparts.

use serde::{Deserialize, Serialize};

use crate::data::{Scale, Task};

/// The format version of models, pickled learners, checkpoints and outcomes.
pub(in crate::store) const VERSION: u32 = 3;

pub(in crate::store) trait Wire: Sized {
    type Live;

    fn freeze(live: &Self::Live) -> Self;
    fn thaw(self) -> Self::Live;
}

/// Declares a stored struct, and its conversions to and from a library struct with the same field names.
macro_rules! wire {
    ($($(#[$meta:meta])* struct $name:ident for $live:path { $($(#[$field_meta:meta])* $field:ident: $type:ty,)+ })+) => {$(
        $(#[$meta])*
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(in crate::store) struct $name {
            $($(#[$field_meta])* $field: $type,)+
        }

        impl Wire for $name {
            type Live = $live;

            fn freeze(live: &$live) -> Self {
                Self { $($field: Wire::freeze(&live.$field),)+ }
            }

            fn thaw(self) -> $live {
                Self::Live { $($field: self.$field.thaw(),)+ }
            }
        }
    )+};
}

pub(in crate::store) use wire;

macro_rules! as_they_are {
    ($($type:ty),+) => {$(
        impl Wire for $type {
            type Live = Self;

            fn freeze(live: &Self) -> Self {
                Clone::clone(live)
            }

            fn thaw(self) -> Self {
                self
            }
        }
    )+};
}

// `Task` and `Scale` are serialised directly, since the public API fixes their names.
as_they_are!(bool, u8, u32, u64, f32, f64, String, Task, Scale);
as_they_are!([f64; 2], [Option<f64>; 3], Result<(f64, bool), String>);

/// A size or a position.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::store) struct Index(u64);

impl Wire for Index {
    type Live = usize;

    fn freeze(live: &usize) -> Self {
        Self(*live as u64)
    }

    fn thaw(self) -> usize {
        self.0.try_into().unwrap_or(usize::MAX)
    }
}

impl<W: Wire> Wire for Vec<W> {
    type Live = Vec<W::Live>;

    fn freeze(live: &Self::Live) -> Self {
        live.iter().map(W::freeze).collect()
    }

    fn thaw(self) -> Self::Live {
        self.into_iter().map(W::thaw).collect()
    }
}

impl<W: Wire> Wire for Box<[W]> {
    type Live = Box<[W::Live]>;

    fn freeze(live: &Self::Live) -> Self {
        live.iter().map(W::freeze).collect()
    }

    fn thaw(self) -> Self::Live {
        self.into_iter().map(W::thaw).collect()
    }
}

impl<W: Wire> Wire for Box<W> {
    type Live = Box<W::Live>;

    fn freeze(live: &Self::Live) -> Self {
        W::freeze(live).into()
    }

    fn thaw(self) -> Self::Live {
        W::thaw(*self).into()
    }
}

impl<W: Wire> Wire for Option<W> {
    type Live = Option<W::Live>;

    fn freeze(live: &Self::Live) -> Self {
        live.as_ref().map(W::freeze)
    }

    fn thaw(self) -> Self::Live {
        self.map(W::thaw)
    }
}

macro_rules! tuple {
    ($($type:ident $at:tt),+) => {
        impl<$($type: Wire),+> Wire for ($($type,)+) {
            type Live = ($($type::Live,)+);

            fn freeze(live: &Self::Live) -> Self {
                ($($type::freeze(&live.$at),)+)
            }

            fn thaw(self) -> Self::Live {
                ($(self.$at.thaw(),)+)
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
