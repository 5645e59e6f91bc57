//! One f32 or a SIMD vector of them, so that the mathematics is written once for both.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use fearless_simd::prelude::*;

/// The number of lanes in the widest vector.
pub(crate) const MOST_LANES: usize = 16;

/// The bits of √½, and those of 2²³, whose lowest bits hold any whole number that is added to it.
const ROOT_OF_HALF: u32 = 0x3f35_04f3;
const WHOLE: u32 = 0x4b00_0000;
const ONE: u32 = 0x3f80_0000;

/// Every operation gives each lane the bits that the `f32` implementation gives.
///
/// Code that is generic over this trait must be inlined into [`Lanes::vectorize`], or it loses the instruction set.
pub(crate) trait Lanes:
    Copy
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// Proof that the processor has the instructions.
    type Token: Copy + Send + Sync;
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;
    /// A `u32` in each lane.
    type Count: Copy + Send + Sync;
    const LEN: usize;

    fn vectorize<R>(token: Self::Token, work: impl FnOnce() -> R) -> R;
    fn token(self) -> Self::Token;
    fn splat(token: Self::Token, value: f32) -> Self;
    fn from_fn(token: Self::Token, lane: impl FnMut(usize) -> f32) -> Self;
    /// `load` and `store` use the first [`Self::LEN`] values.
    fn load(token: Self::Token, values: &[f32]) -> Self;
    fn store(self, values: &mut [f32]);
    fn lane(&self, index: usize) -> f32;
    fn set_lane(&mut self, index: usize, value: f32);

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// Adds the lowest bits of `shift` to the exponent.
    fn add_to_exponent(self, shift: Self) -> Self;
    /// [m, n] such that a positive normal number is m · 2ⁿ, with m from √½ to √2.
    fn split_exponent(self) -> [Self; 2];
    /// The sign of a zero result is unspecified when the operands are zeros of opposite sign.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;

    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    fn eq(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Keeps the lanes inside the mask, and sets the others to +0.
    fn keep(self, mask: Self::Mask) -> Self;
    fn any(mask: Self::Mask) -> bool;
    fn uniform(token: Self::Token, is_set: bool) -> Self::Mask;
    /// The bitwise OR of two bit patterns.
    fn or_bits(self, other: Self) -> Self;
    /// The lanes whose bit pattern has one of these bits.
    fn has_bits(self, bits: u32) -> Self::Mask;
    /// Alternates the lanes of two vectors: the first result from their low halves, the second from their high halves.
    fn interleave(self, other: Self) -> [Self; 2];

    fn count_from_fn(token: Self::Token, lane: impl FnMut(usize) -> u32) -> Self::Count;
    fn count_lane(count: &Self::Count, index: usize) -> u32;
    /// Adds one inside the mask.
    fn count(count: &mut Self::Count, mask: Self::Mask);
    fn add_to_count(count: &mut Self::Count, amount: u32);
    fn count_is_zero(count: Self::Count) -> Self::Mask;
    fn set_count(count: &mut Self::Count, mask: Self::Mask, value: u32);

    /// `value` in every lane.
    #[inline(always)]
    fn like(self, value: f32) -> Self {
        Self::splat(self.token(), value)
    }

    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    #[inline(always)]
    fn ge(self, other: Self) -> Self::Mask {
        other.le(self)
    }

    #[inline(always)]
    fn is_positive(self) -> Self::Mask {
        self.gt(self.like(0.0))
    }

    /// A mask with no lane set.
    #[inline(always)]
    fn nowhere(self) -> Self::Mask {
        Self::uniform(self.token(), false)
    }

    /// Adds `term` inside the mask, and +0 or nothing outside it.
    #[inline(always)]
    fn add_within(self, mask: Self::Mask, term: Self) -> Self {
        // Only the widest vectors have a masked addition instruction.
        if Self::LEN == MOST_LANES { Self::select(mask, self + term, self) } else { self + term.keep(mask) }
    }
}

/// Marks each function `#[inline(always)]`.
macro_rules! inlined {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

impl Lanes for f32 {
    type Token = ();
    type Mask = bool;
    type Count = u32;
    const LEN: usize = 1;

    inlined! {
        fn vectorize<R>((): (), work: impl FnOnce() -> R) -> R { work() }
        fn token(self) {}
        fn splat((): (), value: f32) -> f32 { value }
        fn from_fn((): (), mut lane: impl FnMut(usize) -> f32) -> f32 { lane(0) }
        fn load((): (), values: &[f32]) -> f32 { values[0] }
        fn store(self, values: &mut [f32]) { values[0] = self }
        fn lane(&self, _: usize) -> f32 { *self }
        fn set_lane(&mut self, _: usize, value: f32) { *self = value }
        fn abs(self) -> f32 { f32::abs(self) }
        fn sqrt(self) -> f32 { f32::sqrt(self) }
        fn add_to_exponent(self, shift: f32) -> f32 {
            f32::from_bits(self.to_bits().wrapping_add(shift.to_bits() << 23))
        }
        fn split_exponent(self) -> [f32; 2] {
            let bits = self.to_bits() + (ONE - ROOT_OF_HALF);
            let exponent = f32::from_bits(bits >> 23 | WHOLE) - f32::from_bits(WHOLE + 127);
            [f32::from_bits((bits & 0x7f_ffff) + ROOT_OF_HALF), exponent]
        }
        fn min(self, other: f32) -> f32 { if self < other { self } else { other } }
        fn max(self, other: f32) -> f32 { if self > other { self } else { other } }
        fn lt(self, other: f32) -> bool { self < other }
        fn le(self, other: f32) -> bool { self <= other }
        fn eq(self, other: f32) -> bool { self == other }
        fn select(mask: bool, yes: f32, no: f32) -> f32 { if mask { yes } else { no } }
        fn keep(self, mask: bool) -> f32 { if mask { self } else { 0.0 } }
        fn any(mask: bool) -> bool { mask }
        fn uniform((): (), is_set: bool) -> bool { is_set }
        fn or_bits(self, other: f32) -> f32 { f32::from_bits(self.to_bits() | other.to_bits()) }
        fn has_bits(self, bits: u32) -> bool { self.to_bits() & bits != 0 }
        fn interleave(self, other: f32) -> [f32; 2] { [self, other] }
        fn count_from_fn((): (), mut lane: impl FnMut(usize) -> u32) -> u32 { lane(0) }
        fn count_lane(count: &u32, _: usize) -> u32 { *count }
        fn count(count: &mut u32, mask: bool) { *count += u32::from(mask) }
        fn add_to_count(count: &mut u32, amount: u32) { *count += amount }
        fn count_is_zero(count: u32) -> bool { count == 0 }
        fn set_count(count: &mut u32, mask: bool, value: u32) { if mask { *count = value } }
    }
}

/// A vector of the instruction set's own width.
#[derive(Clone, Copy)]
pub(crate) struct Wide<S: Simd>(S::f32s);

impl<S: Simd> Wide<S> {
    /// `fearless_simd` does not always inline its `to_bits` and `from_bits`, which makes a loop twenty times slower.
    #[inline(always)]
    fn bits(self) -> S::u32s {
        self.0.bitcast()
    }
}

macro_rules! forward_operator {
    ($($operator:ident :: $method:ident),*) => {$(
        impl<S: Simd> $operator for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self($operator::$method(self.0, other.0))
            }
        }
    )*};
}

forward_operator!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Lanes for Wide<S> {
    type Token = S;
    type Mask = S::mask32s;
    type Count = S::u32s;
    const LEN: usize = S::f32s::LEN;

    inlined! {
        fn vectorize<R>(simd: S, work: impl FnOnce() -> R) -> R { simd.vectorize(work) }
        fn token(self) -> S { self.0.token() }
        fn splat(simd: S, value: f32) -> Self { Self(S::f32s::splat(simd, value)) }
        fn from_fn(simd: S, lane: impl FnMut(usize) -> f32) -> Self { Self(S::f32s::from_fn(simd, lane)) }
        fn load(simd: S, values: &[f32]) -> Self { Self(S::f32s::from_slice(simd, &values[..Self::LEN])) }
        fn store(self, values: &mut [f32]) { self.0.store_slice(&mut values[..Self::LEN]) }
        fn lane(&self, index: usize) -> f32 { self.0[index] }
        fn set_lane(&mut self, index: usize, value: f32) { self.0[index] = value }
        fn abs(self) -> Self { Self(self.0.abs()) }
        fn sqrt(self) -> Self { Self(self.0.sqrt()) }
        fn add_to_exponent(self, shift: Self) -> Self {
            Self((self.bits() + (shift.bits() << 23)).bitcast())
        }
        fn split_exponent(self) -> [Self; 2] {
            let bits = self.bits() + (ONE - ROOT_OF_HALF);
            let exponent = Self((bits >> 23 | WHOLE).bitcast()) - self.like(f32::from_bits(WHOLE + 127));
            [Self(((bits & 0x7f_ffff) + ROOT_OF_HALF).bitcast()), exponent]
        }
        fn min(self, other: Self) -> Self { Self(self.0.min(other.0)) }
        fn max(self, other: Self) -> Self { Self(self.0.max(other.0)) }
        fn lt(self, other: Self) -> S::mask32s { self.0.simd_lt(other.0) }
        fn le(self, other: Self) -> S::mask32s { self.0.simd_le(other.0) }
        fn eq(self, other: Self) -> S::mask32s { self.0.simd_eq(other.0) }
        fn select(mask: S::mask32s, yes: Self, no: Self) -> Self { Self(mask.select(yes.0, no.0)) }
        fn keep(self, mask: S::mask32s) -> Self {
            Self((self.bits() & mask.to_vector().cast_unsigned()).bitcast())
        }
        fn any(mask: S::mask32s) -> bool { mask.any_true() }
        fn uniform(simd: S, is_set: bool) -> S::mask32s { S::mask32s::splat(simd, is_set) }
        fn or_bits(self, other: Self) -> Self { Self((self.bits() | other.bits()).bitcast()) }
        fn has_bits(self, bits: u32) -> S::mask32s { !(self.bits() & bits).simd_eq(0) }
        fn interleave(self, other: Self) -> [Self; 2] {
            let (low, high) = self.0.interleave(other.0);
            [Self(low), Self(high)]
        }
        fn count_from_fn(simd: S, lane: impl FnMut(usize) -> u32) -> S::u32s { S::u32s::from_fn(simd, lane) }
        fn count_lane(count: &S::u32s, index: usize) -> u32 { count[index] }
        // A set lane is −1.
        fn count(count: &mut S::u32s, mask: S::mask32s) { *count -= mask.to_vector().cast_unsigned() }
        fn add_to_count(count: &mut S::u32s, amount: u32) { *count += amount }
        fn count_is_zero(count: S::u32s) -> S::mask32s { count.simd_eq(0) }
        fn set_count(count: &mut S::u32s, mask: S::mask32s, value: u32) {
            *count = mask.select(S::u32s::splat(count.token(), value), *count);
        }
    }
}
