//! How a GPU is driven, for tuning a card and for tests. None of this changes a result.

use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;

use crate::error::{Result, excerpt, input_error};

const VARIABLE: &str = "STREAMSWEEP_GPU";

/// Declares each key once, for the struct and for the environment variable.
macro_rules! tuning {
    ($($(#[$meta:meta])* $key:ident: $type:ty,)+) => {
        /// Not part of the stable interface.
        #[doc(hidden)]
        #[derive(Debug, Clone, Copy, Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Tuning {
            $($(#[$meta])* pub $key: Option<$type>,)+
            /// Save the state at every stop, and load it into a new batch.
            #[serde(skip)]
            pub reload: bool,
            /// Time each stage by the device's own clock.
            #[serde(default)]
            pub timestamps: bool,
            /// `auto` acts as `both`.
            #[serde(default)]
            pub eager: bool,
        }

        impl Tuning {
            fn or(self, other: Self) -> Self {
                Self { $($key: self.$key.or(other.$key),)+ eager: self.eager || other.eager, timestamps: self.timestamps || other.timestamps, ..self }
            }
        }
    };
}

tuning! {
    /// Threads in a workgroup of linear learners, or of a dictionary's streams.
    workgroup: NonZeroUsize,
    /// The largest number of features whose weights are kept in workgroup memory.
    cached: usize,
    /// The most stripes of 64 words in the workgroup memory of a dictionary's streams.
    cached_stripes: usize,
    /// Rounds that a workgroup stages at once. With 0, each thread reads rows of its own.
    staged: usize,
    /// Whether short rows are padded to one length, which unrolls their loops.
    unroll: bool,
    /// The largest number of submissions queued on the device at once.
    in_flight: NonZeroUsize,
    /// The target duration of one submission.
    submission_ms: NonZeroU32,
    /// The wait after which the device counts as hung.
    timeout_ms: NonZeroU32,
    /// Use no more than wgpu's default limits, which every device has.
    default_limits: bool,
    /// Keep compiled pipelines on disk, for later runs.
    pipeline_cache: bool,
    /// Keep the bounds checks in the shaders of linear learners, and of a dictionary's streams.
    checked: bool,
    /// Give every zero in a shader a minus sign.
    negative_zeros: bool,
    /// Renumbers the threads of every workgroup.
    thread_order: ThreadOrder,
    /// Removes the barrier with this index, counted from 0 through the shader files in alphabetical order.
    dropped_barrier: usize,
    /// The most bytes in one GPU binding.
    binding_bytes: u64,
    /// Allocating a larger buffer fails as if the device were out of memory.
    allocation_bytes: u64,
    /// The most loop iterations of one GPU thread in a dispatch.
    fuel: u32,
    /// The most rounds in a kernel learner's block.
    block: usize,
    /// Makes the GPU fail, once its streams have been asked to reach this round.
    fault: (Fault, u32),
    /// Which of the chosen GPUs gets the fault, counted from 0.
    faulty: usize,
    /// `auto` treats software adapters as hardware.
    as_hardware: bool,
    /// The share of a run's time that audits of a GPU may take.
    audit_percent: u32,
    /// The number of waves that a GPU runs before its first audit.
    unaudited: usize,
}

impl Tuning {
    /// Fills in the unset keys from the environment variable.
    pub(crate) fn with_environment(self) -> Result<Self> {
        let text = std::env::var_os(VARIABLE).unwrap_or_default();
        Ok(self.or(Self::parse(&text.to_string_lossy())?))
    }

    fn parse(text: &str) -> Result<Self> {
        toml::de::ValueDeserializer::parse(&format!("{{{text}}}")).and_then(Self::deserialize).map_err(
            |cause| {
                let (text, cause) = (excerpt(text), cause.message());
                input_error!("{VARIABLE} is `{text}`: {cause}; write it like workgroup=128,staged=16")
            },
        )
    }
}

/// Not part of the stable interface.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[allow(missing_docs)]
pub enum Fault {
    LostDevice,
    OutOfMemory,
    DroppedDispatch,
    WrongArithmetic,
    DroppedCopy,
    Hang,
    /// Zeros are negative, and stay so when they are stored.
    SignedZeros,
    /// The last bit of each linear stream's first weight comes back wrong, with no other sign.
    WrongBit,
}

/// Not part of the stable interface.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[allow(missing_docs)]
pub enum ThreadOrder {
    #[default]
    Ascending,
    Reversed,
    Scattered,
}
