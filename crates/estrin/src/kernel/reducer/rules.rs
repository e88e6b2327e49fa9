//! How each reduction combines two elements of each type.

use super::LINE;

pub(super) trait Rule<T>: Send + 'static {
    const IDENTITY: T;
    /// It repays the time that Rust takes to compile a path for whole planes.
    const IS_COMMON: bool = false;

    fn combine(earlier: T, later: T) -> T;

    fn finish(total: T) -> T {
        total
    }

    /// The total of these elements, if there is a quicker way to it than to `combine` them. Only a
    /// rule that minds neither their order nor repeats has one.
    #[inline(always)]
    fn short_cut(_elements: &[T]) -> Option<T> {
        None
    }
}

/// Whether `new` takes the place of `best`, which came earlier.
pub(super) trait Order<T>: Rule<T> {
    fn beats(new: T, best: T) -> bool;
}

pub(super) struct Add;
pub(super) struct Multiply;
pub(super) struct Least;
pub(super) struct Greatest;
pub(super) struct Or;
pub(super) struct And;

macro_rules! rule {
    ($(#[$common:ident])? $rule:ident<$ty:ty>, $identity:expr, |$a:ident, $b:ident| $combine:expr $(, |$total:ident| $finish:expr)? $(; |$elements:ident| $short_cut:expr)?) => {
        impl Rule<$ty> for $rule {
            const IDENTITY: $ty = $identity;
            $(const IS_COMMON: bool = !stringify!($common).is_empty();)?

            #[inline(always)]
            fn combine($a: $ty, $b: $ty) -> $ty {
                $combine
            }

            $(fn finish($total: $ty) -> $ty {
                $finish
            })?

            $(#[inline(always)]
            fn short_cut($elements: &[$ty]) -> Option<$ty> {
                $short_cut
            })?
        }
    };
}

macro_rules! order {
    ($rule:ident<$ty:ty>, |$new:ident, $best:ident| $beats:expr) => {
        impl Order<$ty> for $rule {
            #[inline(always)]
            fn beats($new: $ty, $best: $ty) -> bool {
                $beats
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        rule!(Least<$ty>, <$ty>::MAX, |a, b| a.min(b));
        rule!(Greatest<$ty>, <$ty>::MIN, |a, b| a.max(b));
        order!(Least<$ty>, |new, best| new < best);
        order!(Greatest<$ty>, |new, best| new > best);
    )*};
}

/// The greatest float, or with a `flip` of all ones the least, from at least a line. Integer keys
/// take fewer ops than floats with their NaNs and zeros. The bits of a negative number are reversed,
/// and then all are lowered until the NaNs at the bottom have wrapped around to the top.
macro_rules! by_keys {
    ($elements:expr, $ty:ty, $key:ty, $flip:expr) => {{
        const NANS: $key = <$key>::MAX - <$ty>::INFINITY.to_bits() as $key;
        #[inline(always)]
        fn ordered(bits: $key) -> $key {
            bits ^ (bits >> (<$key>::BITS - 1) & <$key>::MAX)
        }
        if $elements.len() < LINE {
            return None;
        }
        let mut key = <$key>::MIN;
        for element in $elements {
            key = key.max((ordered(element.to_bits() as $key) ^ $flip).wrapping_sub(NANS));
        }
        Some(<$ty>::from_bits(ordered(key.wrapping_add(NANS) ^ $flip) as _))
    }};
}

macro_rules! floats {
    ($($ty:ty: $key:ty),*) => {$(
        // NumPy's sums start from +0, so that none is -0.
        rule!(#[common] Add<$ty>, 0.0, |a, b| a + b, |total| total + 0.0);
        rule!(Add<[$ty; 2]>, [0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]], |total| total.map(|it| it + 0.0));
        rule!(Multiply<$ty>, 1.0, |a, b| a * b);
        rule!(Multiply<[$ty; 2]>, [1.0, 0.0], |a, b| [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]);
        // The two ways round give the same number, unless they give two zeros or one gives a NaN.
        // Their bits together are then -0 or a NaN. The greatest is negative only if both are.
        rule!(#[common] Least<$ty>, <$ty>::INFINITY, |a, b| {
            <$ty>::from_bits((if a < b { a } else { b }).to_bits() | (if b < a { b } else { a }).to_bits())
        }; |elements| by_keys!(elements, $ty, $key, -1));
        rule!(#[common] Greatest<$ty>, <$ty>::NEG_INFINITY, |a, b| {
            let (one, other) = ((if a > b { a } else { b }).to_bits(), (if b > a { b } else { a }).to_bits());
            <$ty>::from_bits((one | other) ^ ((one ^ other) & (-0.0 as $ty).to_bits()))
        }; |elements| by_keys!(elements, $ty, $key, 0));
        order!(Least<$ty>, |new, best| !best.is_nan() & (new.is_nan() | (new < best)));
        order!(Greatest<$ty>, |new, best| !best.is_nan() & (new.is_nan() | (new > best)));
    )*};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);
floats!(f32: i32, f64: i64);
rule!(#[common] Add<i64>, 0, |a, b| a.wrapping_add(b));
rule!(Multiply<i64>, 1, |a, b| a.wrapping_mul(b));
// A boolean in memory is true unless it is zero.
rule!(#[common] Or<u8>, 0, |a, b| a | b, |total| total.min(1));
rule!(#[common] And<u8>, 1, |a, b| a.min(b), |total| total.min(1));

#[test]
fn the_short_cuts_to_extremes_agree_with_combining() {
    fn check<R: Rule<f32>>(elements: &[f32]) {
        let want = elements.iter().copied().reduce(R::combine).unwrap();
        let got = R::short_cut(elements).unwrap();
        assert!(got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan(), "{elements:?}");
    }
    let nans = [0x7F80_0001, 0x7FFF_FFFF].map(f32::from_bits);
    let sizes = [0.0, 1e-45, 1.0, f32::MAX, f32::INFINITY, nans[0], nans[1]];
    let edges = sizes.map(|size| [size, -size]).concat();
    for (&most, &one) in edges.iter().flat_map(|most| edges.iter().map(move |one| (most, one))) {
        for (length, place) in [(32, 0), (45, 44), (100, 70)] {
            let mut elements = vec![most; length];
            elements[place] = one;
            check::<Least>(&elements);
            check::<Greatest>(&elements);
        }
    }
}
