//! Ops on integers of any width, defined on the whole numbers that their bits stand for.

use std::num::Wrapping;

use estrin_ir::{Imm, IntPredicate, Opcode};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

/// No op is evaluated if a number in it would be longer than this, so that a type of millions of
/// bits costs nothing while its values are small.
pub const LONGEST_NUMBER: u32 = 8192;

/// Holds every step of an op on at most 64 bits, or as many of its low bits as count.
pub type Narrow = Wrapping<i128>;

pub trait Whole:
    Clone
    + Ord
    + Signed
    + ToPrimitive
    + std::ops::BitAnd<Output = Self>
    + std::ops::BitOr<Output = Self>
    + std::ops::BitXor<Output = Self>
    + std::ops::Not<Output = Self>
    + std::ops::Shl<usize, Output = Self>
    + std::ops::Shr<usize, Output = Self>
{
    fn from_count(count: u32) -> Self;
    /// The number of bits of a number that is not negative.
    fn length(&self) -> u32;
    /// The number of ones in a number that is not negative.
    fn ones(&self) -> u32;

    /// The number that the low `width` bits stand for, read as signed.
    fn wrap(self, width: u32) -> Self {
        let magnitude = if self.is_negative() { !self.clone() } else { self.clone() };
        if magnitude.length() < width {
            return self;
        } else if width == 0 {
            return Self::zero();
        }
        let sign = Self::one() << (width as usize - 1);
        let low = self & ((sign.clone() << 1) - Self::one());
        (low ^ sign.clone()) - sign
    }
}

impl Whole for Narrow {
    fn from_count(count: u32) -> Self {
        Wrapping(count.into())
    }

    fn length(&self) -> u32 {
        i128::BITS - self.0.leading_zeros()
    }

    fn ones(&self) -> u32 {
        self.0.count_ones()
    }
}

impl Whole for BigInt {
    fn from_count(count: u32) -> Self {
        count.into()
    }

    fn length(&self) -> u32 {
        self.bits().try_into().unwrap_or(u32::MAX)
    }

    fn ones(&self) -> u32 {
        self.magnitude().count_ones() as u32
    }
}

/// The results of an op whose operands have `width` bits and are read as signed. The caller wraps
/// them to their types. `None` if it is no op on integers, or past [`LONGEST_NUMBER`].
#[inline]
pub fn apply<N: Whole>(opcode: Opcode, imm: Imm, width: u32, a: N, b: N) -> Option<[N; 2]> {
    use Opcode::*;
    let unsigned = |n: N| match n.is_negative() {
        true => (width <= LONGEST_NUMBER).then(|| n + (N::one() << width as usize)),
        false => Some(n),
    };
    let amount = |n: N| (unsigned(n)? % N::from_count(width.max(1))).to_usize();
    let halves = |n: N| [n.clone(), n >> width as usize];
    let result = match opcode {
        AddI => a + b,
        SubI => a - b,
        MulI => a * b,
        MulWide => {
            let low = (N::one() << 32) - N::one();
            (a & low.clone()) * (b & low)
        }
        AddUIExtended => return Some(halves(unsigned(a)? + unsigned(b)?)),
        MulSIExtended => return Some(halves(a * b)),
        MulUIExtended => return Some(halves(unsigned(a)? * unsigned(b)?)),

        DivSI | DivUI | RemSI | RemUI | CeilDivSI | CeilDivUI | FloorDivSI if b.is_zero() => b,
        DivSI => a / b,
        RemSI => a % b,
        FloorDivSI => floor_divide(a, b),
        CeilDivSI => -floor_divide(-a, b),
        DivUI => unsigned(a)? / unsigned(b)?,
        RemUI => unsigned(a)? % unsigned(b)?,
        CeilDivUI => -floor_divide(-unsigned(a)?, unsigned(b)?),

        AndI => a & b,
        OrI => a | b,
        XorI => a ^ b,
        ShlI => a << amount(b).filter(|&amount| amount <= LONGEST_NUMBER as usize)?,
        ShrSI => a >> amount(b)?,
        ShrUI => unsigned(a)? >> amount(b)?,

        MaxSI => a.max(b),
        MinSI => a.min(b),
        MaxUI => std::cmp::max_by_key(a, b, unsigned_rank),
        MinUI => std::cmp::min_by_key(a, b, unsigned_rank),
        CmpI => {
            let Imm::Int(predicate) = imm else { return None };
            N::from_count(holds(predicate, &a, &b).into())
        }

        AbsI => a.abs(),
        Ctlz => N::from_count(if a.is_negative() { 0 } else { width - a.length() }),
        Cttz if a.is_zero() => N::from_count(width),
        Cttz => N::from_count((a.clone() & -a).length() - 1),
        Ctpop => N::from_count(if a.is_negative() { width - (!a).ones() } else { a.ones() }),
        IPowI => power(a, b, width)?,

        ExtSI | TruncI | IndexCast => a,
        ExtUI | IndexCastUI => unsigned(a)?,
        _ => return None,
    };
    Some([result, N::zero()])
}

fn floor_divide<N: Whole>(a: N, b: N) -> N {
    let remainder = a.clone() % b.clone();
    let rounded_up = !remainder.is_zero() && remainder.is_negative() != b.is_negative();
    a / b - N::from_count(rounded_up.into())
}

/// Orders signed numbers as their bits order when read as unsigned.
fn unsigned_rank<N: Whole>(n: &N) -> (bool, N) {
    (n.is_negative(), n.clone())
}

fn holds<N: Whole>(predicate: IntPredicate, a: &N, b: &N) -> bool {
    use IntPredicate::*;
    let order = match predicate {
        Ult | Ule | Ugt | Uge => unsigned_rank(a).cmp(&unsigned_rank(b)),
        _ => a.cmp(b),
    };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Slt | Ult => order.is_lt(),
        Sle | Ule => order.is_le(),
        Sgt | Ugt => order.is_gt(),
        Sge | Uge => order.is_ge(),
    }
}

/// A negative power is the reciprocal, rounded toward zero.
fn power<N: Whole>(mut base: N, exponent: N, width: u32) -> Option<N> {
    if exponent.is_negative() && !base.abs().is_one() {
        return Some(N::zero());
    }
    let times =
        |a: N, b: N| Some((a * b).wrap(width)).filter(|n| n.abs().length() <= LONGEST_NUMBER);
    let (mut product, mut remaining) = (N::one(), exponent.abs());
    loop {
        if (remaining.clone() & N::one()).is_one() {
            product = times(product, base.clone())?;
        }
        remaining = remaining >> 1;
        if remaining.is_zero() {
            return Some(product);
        }
        base = times(base.clone(), base)?;
    }
}
