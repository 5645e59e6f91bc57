//! The macro that ties an enum to its table.

/// Defines an enum, the list `ALL` of its variants, and the `entry` of each.
macro_rules! catalogue {
    ($(#[$meta:meta])* enum $name:ident: $entry:ty { $($(#[$variant_meta:meta])* $variant:ident => $value:expr,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            pub const ALL: [Self; [$(Self::$variant),+].len()] = [$(Self::$variant),+];

            #[inline]
            pub fn entry(self) -> &'static $entry {
                static ENTRIES: [$entry; $name::ALL.len()] = [$($value),+];
                &ENTRIES[self as usize]
            }
        }
    };
}

/// Lets users name the variants of a catalogue whose entries have a `name`.
macro_rules! named {
    ($name:ident as $kind:literal) => {
        impl $name {
            pub fn name(self) -> &'static str {
                self.entry().name
            }

            pub fn find(name: &str) -> $crate::error::Result<Self> {
                let found = Self::ALL.into_iter().find(|variant| variant.name() == name);
                found.ok_or_else(|| $crate::error::unknown($kind, name, &Self::ALL.map(Self::name)))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}

pub(super) use {catalogue, named};
