//! Where and how an experiment runs. None of this changes a result.

use std::path::PathBuf;

use super::Tuning;
use crate::error::{Error, Result, excerpt, input_error, refuse};
use crate::words::word_enum;

word_enum! {
    /// Where the learners run.
    #[derive(Default)]
    pub enum Backend as "backend" {
        /// The CPU, plus the hardware GPUs once enough work remains to justify their start-up time.
        #[default]
        Auto = "auto",
        /// The CPU.
        Cpu = "cpu",
        /// The chosen GPUs, even software ones. Without one the run fails.
        Gpu = "gpu",
        /// The CPU and the chosen GPUs at once, even software ones.
        Both = "both",
    }
}

word_enum! {
    /// An instruction set of the CPU backend.
    pub enum Simd as "instruction set" {
        /// One stream at a time.
        Scalar = "scalar",
        /// 4 lanes, on x86.
        Sse2 = "sse2",
        /// 8 lanes, on x86.
        Avx2 = "avx2",
        /// 16 lanes, on x86.
        Avx512 = "avx512",
        /// 4 lanes, on Arm.
        Neon = "neon",
    }
}

/// A number of bytes. It parses from text such as `8M` or `1.5G`, in powers of 1,024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memory(pub u64);

impl std::str::FromStr for Memory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The parser wants a digit first, but `.5G` is a size too.
        let digits = format!("0{}", text.trim().trim_start_matches('+'));
        match parse_size::Config::new().with_binary().parse_size(digits) {
            Ok(bytes @ 1..) => Ok(Self(bytes)),
            Err(parse_size::Error::PosOverflow) => Ok(Self(u64::MAX)),
            _ => refuse!("`{}` is not a size; write it like 8M or 2G", excerpt(text)),
        }
    }
}

/// One of the equal parts of a sweep. It parses from text such as `2/8`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(crate) part: usize,
    pub(crate) parts: usize,
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(part, parts)| part.trim().parse().ok().zip(parts.trim().parse().ok()));
        let shard = numbers.filter(|&(part, parts)| (1..=parts).contains(&part) && parts <= 1_000_000);
        shard.map(|(part, parts)| Self { part, parts }).ok_or_else(|| {
            input_error!(
                "`{}` is not a shard; write I/N, with I from 1 to N and N at most a million",
                excerpt(text)
            )
        })
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.part, self.parts)
    }
}

/// What an [`Engine`](crate::Engine) runs on. Each field is the command-line option of the same name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Where the learners run.
    pub backend: Backend,
    /// The GPUs: `all`, `first`, or a comma list of numbers in [`devices`](crate::devices) or parts of names.
    pub device: Option<String>,
    /// CPU threads; by default one for each core.
    pub threads: Option<usize>,
    /// The CPU's instruction set; by default the widest that it has.
    pub simd: Option<Simd>,
    /// A cap on the memory for learner state and its copies. Streams run in waves to stay under it.
    pub memory: Option<Memory>,
    #[doc(hidden)]
    pub tuning: Tuning,
}

/// Which work of a sweep is done, and where it is stored. Each field is the command-line option of the same name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OutputOptions {
    /// The results folder.
    pub out: Option<PathBuf>,
    /// A results folder from the same data and orders, whose finished streams are not run again.
    pub reuse: Option<PathBuf>,
    /// Write no `report.html`.
    pub no_report: bool,
    /// Run only this part, for a later merge.
    pub shard: Option<Shard>,
    /// Seconds between checkpoints; by default from 1 to 20, growing with the run.
    pub checkpoint_seconds: Option<f64>,
    /// Replace the results of another experiment in that folder.
    pub force: bool,
    /// Show no progress.
    pub quiet: bool,
}
