//! Functions that reduce, compiled and run, against a model of the order in which they combine elements.

use std::ops::{Add, Mul};
use std::sync::LazyLock;

use estrin_ir::{Float, Scalar, Signature, SlotAccess, Type};
use fastrand::Rng;

use crate::subject::{Call, Kernel, Language, Settings, Subject};

/// Around nothing, a register, a row, the widest batch, a block, and several blocks.
const LENGTHS: [usize; 19] =
    [0, 1, 2, 15, 17, 31, 32, 33, 65, 95, 96, 97, 161, 511, 512, 513, 1601, 3072, 3651];

/// An argument or a result: the scalars of each element, or those of one value.
enum Slot {
    Array(Vec<Vec<Scalar>>),
    Single(Vec<Scalar>),
}

/// Draws arguments for a length, and gives those and then the results.
type Model = fn(&mut Rng, usize) -> Vec<Slot>;

pub static SUBJECTS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    let [f32, f64, c64] = [Type::F32, Type::F64, Type::Complex(Float::F32)];
    let [bool, i8, i16, i32, i64] = [1, 8, 16, 32, 64].map(Type::Int);
    let cases: [(&str, &[Type], &[Type], Model); 9] = [
        ("f(x: f32, y: f32) = sum(x), prod(x), x @ y", &[f32; 2], &[f32; 3], sums),
        (
            "f(x: f32) = min(x), max(x, axis=0), argmin(x), argmax(x, axis=-1)",
            &[f32],
            &[f32, f32, i64, i64],
            extremes,
        ),
        (
            "f(x: f64, k: uniform f64) = (x - mean(x)) / std(x) * k, var(x), sum(k)",
            &[f64; 2],
            &[f64; 3],
            standardized,
        ),
        ("f(x: f32) = (max(x) - x) / sum(max(x, keepdims=True) - x)", &[f32], &[f32], shares),
        ("f(x: f64) = nansum(x), nanmean(x), nanargmax(x)", &[f64], &[f64, f64, i64], without_nans),
        (
            "f(x: f64, k: uniform f64) = t = k * 2; y = sum(where(x > 0, t * x, t)) + x @ x; \
             diff(y, k), diff(y, t), diff(y, x), diff(sum(floor(x * t)), t)",
            &[f64; 2],
            &[f64; 4],
            gradients,
        ),
        ("f(z: c64) = sum(z), prod(z)", &[c64], &[c64; 2], complex),
        (
            "f(a: i8, b: u16) = min(a), argmin(a), max(b), argmax(b), sum(a)",
            &[i8, i16],
            &[i8, i64, i16, i64, i64],
            integers,
        ),
        (
            "f(a: i32) = any(a == 0), all(a > 0), count_nonzero(a > 9)",
            &[i32],
            &[bool, bool, i64],
            truths,
        ),
    ];
    let subject = |(text, inputs, outputs, model): (&str, &[Type], &[Type], Model)| {
        let (rng, signature) =
            (&mut Rng::with_seed(0), Signature::new(inputs.into(), outputs.into()));
        let kernels = LENGTHS.map(|n| kernel(signature.clone(), n, &model(rng, n))).into();
        let (label, text) = (format!("`{text}`"), text.into());
        Subject { label, text, language: Language::Formula, settings: Settings::default(), kernels }
    };
    cases.map(subject).into()
});

fn kernel(mut signature: Signature, n: usize, slots: &[Slot]) -> Kernel {
    for (index, _) in slots.iter().enumerate().filter(|it| matches!(it.1, Slot::Single(_))) {
        signature.set_access(index, SlotAccess::Uniform);
    }
    let (inputs, outputs) = slots.split_at(signature.inputs.len());
    let row = |slots: &[Slot], index: usize, missing: &dyn Fn(usize) -> Vec<Scalar>| {
        let scalars = |(place, slot): (usize, &Slot)| match slot {
            Slot::Array(elements) => elements.get(index).cloned().unwrap_or_else(|| missing(place)),
            Slot::Single(value) => value.clone(),
        };
        slots.iter().enumerate().flat_map(scalars).collect()
    };
    let zero = |place: usize| {
        let parts = crate::subject::scalar_types(&[signature.inputs[place]]);
        parts.into_iter().map(|ty| Scalar::new(ty, 0)).collect()
    };
    let call = |index| Call {
        arguments: row(inputs, index, &zero),
        expected: row(outputs, index, &|_| Vec::new()),
        tolerance: 0,
    };
    let calls = (0..n.max(1)).map(call).collect();
    Kernel { name: "f".into(), signature, calls, bound: None, reduced_length: Some(n) }
}

trait Element: Copy {
    fn scalars(self) -> Vec<Scalar>;
}

macro_rules! elements {
    ($($rust:ty => $ty:ident $bits:expr),*) => {$(
        impl Element for $rust {
            fn scalars(self) -> Vec<Scalar> {
                vec![Scalar::new(Type::$ty, $bits(self) as u64)]
            }
        }
    )*};
}
elements!(
    f32 => F32 f32::to_bits, f64 => F64 f64::to_bits, bool => I8 u8::from, i8 => I8 i64::from,
    u16 => I16 i64::from, i32 => I32 i64::from, i64 => I64 i64::from
);

impl Element for [f32; 2] {
    fn scalars(self) -> Vec<Scalar> {
        self.map(f32::scalars).concat()
    }
}

fn array<T: Element>(elements: &[T]) -> Slot {
    Slot::Array(elements.iter().map(|it| it.scalars()).collect())
}

fn single(value: impl Element) -> Slot {
    Slot::Single(value.scalars())
}

/// Rows of 32 are combined as a tree of neighbours, and then the halves of the row that is left.
fn fold<T: Copy>(elements: &[T], identity: T, combine: impl Fn(T, T) -> T) -> T {
    let mut padded = elements.to_vec();
    padded.resize(elements.len().max(1).next_multiple_of(32), identity);
    let pairs =
        |a: &[T], b: &[T]| -> Vec<T> { a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect() };
    let mut rows: Vec<Vec<T>> = padded.chunks(32).map(Vec::from).collect();
    while rows.len() > 1 {
        let merge =
            |two: &[Vec<T>]| two.get(1).map_or(two[0].clone(), |second| pairs(&two[0], second));
        rows = rows.chunks(2).map(merge).collect();
    }
    let mut row = rows.remove(0);
    while row.len() > 1 {
        row = pairs(&row[..row.len() / 2], &row[row.len() / 2..]);
    }
    row[0]
}

fn sum<T: Copy + Default + Add<Output = T>>(elements: &[T]) -> T {
    fold(elements, T::default(), T::add) + T::default()
}

fn map<T: Copy, U>(elements: &[T], function: impl Fn(T) -> U) -> Vec<U> {
    elements.iter().map(|&it| function(it)).collect()
}

/// The index of the first element that `is_wanted`, or -1.
fn first<T: Copy>(elements: &[T], is_wanted: impl Fn(T) -> bool) -> i64 {
    elements.iter().position(|&it| is_wanted(it)).map_or(-1, |index| index as i64)
}

fn draw<T>(n: usize, element: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(element).take(n).collect()
}

/// So that a product of thousands stays finite.
fn near_one(rng: &mut Rng) -> f32 {
    (0.9 + 0.2 * rng.f32()) * if rng.bool() { 1.0 } else { -1.0 }
}

/// Of whole numbers, so that every sum is exact.
fn gradients(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let x = draw(n, || f64::from(rng.i32(1..9) * 2 - 9));
    let in_t = sum(&map(&x, |x| if x > 0.0 { x } else { 1.0 }));
    let in_x = map(&x, |x| 2.0 * x + if x > 0.0 { 6.0 } else { 0.0 });
    vec![
        array(&x),
        single(3.0_f64),
        single(2.0 * in_t),
        single(in_t),
        array(&in_x),
        single(0.0_f64),
    ]
}

fn sums(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let x = draw(n, || near_one(rng));
    // A whole row of -0 has no padding, which would make its sum +0.
    let y = if n == 32 { map(&x, |x| 0.0_f32.copysign(-x)) } else { draw(n, || rng.f32()) };
    let products: Vec<f32> = x.iter().zip(&y).map(|(x, y)| x * y).collect();
    vec![
        array(&x),
        array(&y),
        single(sum(&x)),
        single(fold(&x, 1.0, f32::mul)),
        single(sum(&products)),
    ]
}

fn extremes(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let choices: &[f32] = match n % 5 {
        0 => &[0.0, -0.0],
        1 => &[f32::INFINITY],
        2 => &[f32::NAN, 1.0, f32::NEG_INFINITY],
        _ => &[-7.0, 9.0],
    };
    let is_dense = n % 5 < 2 && n < 1000;
    let x = draw(n, || {
        if is_dense || rng.usize(..n) < 4 { choices[rng.usize(..choices.len())] } else { rng.f32() }
    });
    let nan = x.iter().copied().find(|x| x.is_nan());
    let least = nan.or(x.iter().copied().min_by(f32::total_cmp)).unwrap_or(f32::INFINITY);
    let most = nan.or(x.iter().copied().max_by(f32::total_cmp)).unwrap_or(f32::NEG_INFINITY);
    let place = |extreme| single(first(&x, |x| x == extreme || x.is_nan()));
    vec![array(&x), single(least), single(most), place(least), place(most)]
}

fn standardized(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let (x, k) = (draw(n, || rng.f64()), rng.f64());
    let mean = sum(&x) / n as f64;
    let variance = sum(&map(&x, |x| (x - mean) * (x - mean))) / n as f64;
    let scores = map(&x, |x| (x - mean) / variance.sqrt() * k);
    vec![array(&x), single(k), array(&scores), single(variance), single(k)]
}

fn shares(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let x = draw(n, || rng.f32());
    let most = x.iter().copied().fold(0.0, f32::max);
    let total = sum(&map(&x, |x| most - x));
    vec![array(&x), array(&map(&x, |x| (most - x) / total))]
}

fn without_nans(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let mut x = draw(n, || if rng.u32(..4) == 0 { f64::NAN } else { rng.f64() });
    x.iter_mut().take(1).for_each(|x| *x = 0.5);
    let total = sum(&map(&x, |x| if x.is_nan() { 0.0 } else { x }));
    let (count, most) =
        (x.iter().filter(|x| !x.is_nan()).count(), x.iter().copied().fold(0.0, f64::max));
    vec![array(&x), single(total), single(total / count as f64), single(first(&x, |x| x == most))]
}

fn complex(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let z = draw(n, || [near_one(rng), 0.1 * rng.f32()]);
    let product = fold(&z, [1.0, 0.0], |[a, b], [c, d]| [a * c - b * d, a * d + b * c]);
    vec![array(&z), single([0, 1].map(|part| sum(&map(&z, |z| z[part])))), single(product)]
}

fn integers(rng: &mut Rng, n: usize) -> Vec<Slot> {
    // A short array may hold nothing but the identity.
    let (a, b) = match n {
        2 => (vec![i8::MAX; n], vec![0; n]),
        _ => (draw(n, || rng.i8(..)), draw(n, || rng.u16(..))),
    };
    let (least, most) =
        (a.iter().copied().min().unwrap_or(i8::MAX), b.iter().copied().max().unwrap_or(0));
    let places = [first(&a, |a| a == least), first(&b, |b| b == most)];
    let total: i64 = map(&a, i64::from).iter().sum();
    vec![
        array(&a),
        array(&b),
        single(least),
        single(places[0]),
        single(most),
        single(places[1]),
        single(total),
    ]
}

fn truths(rng: &mut Rng, n: usize) -> Vec<Slot> {
    let a = draw(n, || rng.i32(0..=n as i32));
    let count = a.iter().filter(|&&a| a > 9).count() as i64;
    vec![array(&a), single(a.contains(&0)), single(a.iter().all(|&a| a > 0)), single(count)]
}
