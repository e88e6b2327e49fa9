//! The values of one real argument, numbered in ascending order.

use estrin_formula::{DTypeExt, Kind};
use estrin_ir::Scalar;

use super::Range;
use super::scale::Scale;
use crate::{DType, Error, listed};

/// An argument, or a part of a complex one. A value's number is its *rank*.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub name: String,
    pub argument: usize,
    pub dtype: DType,
    /// The ranks of the ends.
    pub low: u64,
    pub high: u64,
    pub has_range: bool,
    pub scale: Scale,
}

pub(crate) fn validate_ranges(names: &[String], ranges: &[Range]) -> Result<(), Error> {
    for (index, Range { name, low, high }) in ranges.iter().enumerate() {
        if !names.contains(name) {
            let error = Error::option(format!("there is no argument `{name}`"));
            return Err(error.with_help(format!("the arguments are: {}", listed(names))));
        } else if ranges[..index].iter().any(|earlier| earlier.name == *name) {
            return Err(Error::option(format!("`{name}` has two ranges")));
        } else if low.is_nan() || high.is_nan() {
            return Err(Error::option(format!("an end of the range of `{name}` is not a number")));
        } else if low > high {
            return Err(empty(name).with_help("give the lower end first"));
        }
    }
    Ok(())
}

impl Axis {
    pub fn all(names: &[String], dtypes: &[DType], ranges: &[Range]) -> Result<Vec<Axis>, Error> {
        validate_ranges(names, ranges)?;
        let mut axes = Vec::new();
        for (argument, (name, &dtype)) in names.iter().zip(dtypes).enumerate() {
            let range = ranges.iter().find(|range| range.name == *name);
            let parts: &[_] = if dtype == dtype.part() { &[""] } else { &[".real", ".imag"] };
            for part in parts {
                axes.push(Axis::new(format!("{name}{part}"), argument, dtype.part(), range)?);
            }
        }
        Ok(axes)
    }

    fn new(
        name: String,
        argument: usize,
        dtype: DType,
        range: Option<&Range>,
    ) -> Result<Axis, Error> {
        let (high, has_range) = (u64::MAX >> (64 - dtype.ir().bits()), range.is_some());
        let mut axis =
            Axis { name, argument, dtype, low: 0, high, has_range, scale: Scale::default() };
        if let Some(&Range { mut low, mut high, .. }) = range {
            if dtype.kind() != Kind::Float {
                (low, high) =
                    (low.ceil().max(axis.number(0)), high.floor().min(axis.number(axis.high)));
            }
            // A finite end beyond the largest float takes in no infinity.
            let overflows =
                |end: f64| end.is_finite() && axis.number(axis.rank_of(end)).is_infinite();
            let largest = || axis.number(axis.rank_of(f64::INFINITY) - 1);
            if overflows(low) && low < 0.0 {
                low = -largest();
            }
            if overflows(high) && high > 0.0 {
                high = largest();
            }
            if low > high {
                return Err(empty(&axis.name).with_help(format!("its type is {dtype}")));
            }
            let ends = [axis.rank_of(low), axis.rank_of(high)];
            (axis.low, axis.high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        }
        let [low, high] = axis.finite_ranks().map(|rank| axis.number(rank));
        let least = axis.number(axis.rank_of(0.0) + 1);
        Ok(Axis { scale: Scale::new(low, high, least), ..axis })
    }

    pub fn is_unbounded(&self) -> bool {
        !self.has_range && self.dtype != DType::Bool
    }

    pub fn varies(&self) -> bool {
        self.low < self.high
    }

    /// Whether its range is finite.
    pub fn has_length(&self) -> bool {
        self.finite_ranks() == [self.low, self.high]
    }

    pub fn count(&self) -> u128 {
        u128::from(self.high - self.low) + 1
    }

    /// The ends of the range, without infinities and NaNs unless it has nothing else.
    pub fn finite_ranks(&self) -> [u64; 2] {
        let [least, most] = match self.dtype.kind() {
            Kind::Float => [self.rank_of(f64::NEG_INFINITY) + 1, self.rank_of(f64::INFINITY) - 1],
            _ => [0, u64::MAX],
        };
        [least, most].map(|rank| self.clamp(rank))
    }

    /// The ends of the range, without NaNs.
    pub fn ordered_ranks(&self) -> [u64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY].map(|end| self.clamp(self.rank_of(end)))
    }

    /// Where a value lies on the plot, from 0 to 1. An infinity is at an end, and a NaN nowhere.
    pub fn position(&self, value: Scalar) -> Option<f64> {
        let number = Some(number(self.dtype, value)).filter(|number| !number.is_nan())?;
        Some(self.scale.position(number).clamp(0.0, 1.0))
    }

    /// Which of `count` equal parts of the plot a value lies in.
    pub fn bin(&self, value: Scalar, count: usize) -> Option<usize> {
        Some(((self.position(value)? * count as f64) as usize).min(count - 1))
    }

    pub fn clamp(&self, rank: u64) -> u64 {
        rank.clamp(self.low, self.high)
    }

    /// What turns a rank into bits: one mask for ranks in the upper half, and one for the rest.
    pub fn flips(&self) -> Flips {
        let top = 1 << (self.dtype.ir().bits() - 1);
        match self.dtype.kind() {
            Kind::Float => Flips { top, upper: top, lower: top | (top - 1) },
            Kind::Signed => Flips { top, upper: top, lower: top },
            _ => Flips { top, upper: 0, lower: 0 },
        }
    }

    pub fn value(&self, rank: u64) -> Scalar {
        Scalar::new(self.dtype.ir(), self.flips().bits(rank))
    }

    pub fn number(&self, rank: u64) -> f64 {
        number(self.dtype, self.value(rank))
    }

    pub fn rank(&self, value: Scalar) -> u64 {
        let Flips { top, upper, lower } = self.flips();
        value.bits ^ if value.bits & top == 0 { upper } else { lower }
    }

    /// The rank of the type's nearest value.
    pub fn rank_of(&self, number: f64) -> u64 {
        let ty = self.dtype.ir();
        self.rank(Scalar::from_f64(ty, number).unwrap_or_else(|| {
            let least = if self.dtype.kind() == Kind::Signed { -1 << (ty.bits() - 1) } else { 0 };
            let whole = (number.round() as i128).clamp(least, least + (1 << ty.bits()) - 1);
            Scalar::new(ty, whole as u64)
        }))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Flips {
    top: u64,
    upper: u64,
    lower: u64,
}

impl Flips {
    #[inline]
    pub fn bits(self, rank: u64) -> u64 {
        rank ^ self.mask(rank)
    }

    pub fn mask(self, rank: u64) -> u64 {
        if rank & self.top != 0 { self.upper } else { self.lower }
    }
}

/// A value of a real type, as the nearest f64.
pub(super) fn number(dtype: DType, value: Scalar) -> f64 {
    let whole =
        if dtype.kind() == Kind::Signed { value.signed() as f64 } else { value.bits as f64 };
    value.to_f64().unwrap_or(whole)
}

fn empty(name: &str) -> Error {
    Error::option(format!("the range of `{name}` is empty"))
}
