//! The arguments at which a recipe is tried.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG10_2};

use estrin_ir::{Scalar, Type};
use estrin_math::Spec;
use estrin_testing::functions;

/// How many arguments are drawn from each distribution.
const DRAWS: usize = 250;

/// Rows of `NAME TYPE ARGUMENT...`, with the arguments as bits. The sweep writes the first file.
const WORST: &str = concat!(include_str!("worst.txt"), include_str!("hard.txt"));

/// Special values in every combination, the worst inputs known, and seeded samples.
pub fn inputs(spec: &Spec, ty: Type) -> Vec<Vec<Scalar>> {
    let arity = spec.arity();
    let mut inputs = special_inputs(arity, ty);
    inputs.extend(worst(spec, ty));
    let mut random = fastrand::Rng::with_seed(spec.opcode as u64);
    for _ in 0..DRAWS {
        let draws: Vec<_> = (0..arity).map(|place| draw(spec, place, ty, &mut random)).collect();
        inputs.extend((0..draws[0].len()).map(|kind| draws.iter().map(|row| row[kind]).collect()));
    }
    inputs
}

/// Special values in every combination. Triples would be too many, so they have one negative number.
pub fn special_inputs(arity: usize, ty: Type) -> Vec<Vec<Scalar>> {
    let is_kept =
        |x: &Scalar| arity < 3 || x.bits >> (ty.bits() - 1) == 0 || x.to_f64() == Some(-1.0);
    let extend =
        |start: Vec<Scalar>| special(ty).filter(is_kept).map(move |x| [&start[..], &[x]].concat());
    (0..arity).fold(vec![vec![]], |inputs, _| inputs.into_iter().flat_map(extend).collect())
}

fn special(ty: Type) -> impl Iterator<Item = Scalar> {
    let number = |value| Scalar::from_f64(ty, value).unwrap().bits;
    let least_normal = 1 << ty.format().unwrap().mantissa_bits();
    let (one, infinity) = (number(1.0), number(f64::INFINITY));
    let edges = [0, 1, least_normal - 1, least_normal, one - 1, one + 1, infinity - 1, infinity];
    let magnitudes = edges.into_iter().chain([0.5, 1.0, 2.0, 3.0, f64::NAN].map(number));
    magnitudes.flat_map(move |bits| [0, 1 << (ty.bits() - 1)].map(|s| Scalar::new(ty, bits | s)))
}

fn worst(spec: &Spec, ty: Type) -> impl Iterator<Item = Vec<Scalar>> {
    WORST.lines().filter_map(move |line| {
        let mut words = line.split_whitespace();
        let matches = words.next()? == spec.name() && words.next()? == ty.format()?.name();
        let argument = |word| Scalar::new(ty, u64::from_str_radix(word, 16).unwrap());
        matches.then(|| words.map(argument).collect())
    })
}

/// One argument from each distribution.
fn draw(spec: &Spec, place: usize, ty: Type, random: &mut fastrand::Rng) -> [Scalar; 8] {
    let format = ty.format().unwrap();
    let number = |value| Scalar::from_f64(ty, value).unwrap();
    let (bias, digits) = (f64::from(format.bias()), f64::from(format.mantissa_bits()));
    let sign = if random.bool() { 1.0 } else { -1.0 };
    // Where an exponential overflows, turns subnormal or vanishes.
    let limit = random.choice([bias + 1.0, bias + 2.0, bias - 1.0, bias + digits]).unwrap();
    let limit = sign * limit * random.choice([1.0, LN_2, LOG10_2]).unwrap();
    let quadrants = sign * FRAC_PI_2 * (40.0 * random.f64()).exp2().floor();
    let [limit, quadrants] = [limit, quadrants]
        .map(|mark| Scalar::new(ty, number(mark).bits.wrapping_add_signed(random.i64(-9..=9))));
    let any = Scalar::new(ty, random.u64(..));
    let tiny = Scalar::new(ty, random.u64(..8 << format.mantissa_bits()));
    let own = number(functions::draw(spec, place, random));
    let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
    let saturating = number(between(-42.0, 42.0));
    let exponent = number(between(-1.1 * bias, 1.1 * bias));
    let any_scale = number(sign * between(-30.0, 30.0).exp2());
    [limit, quadrants, any, tiny, own, saturating, exponent, any_scale]
}

#[test]
fn every_listed_input_is_tried() {
    let tried = |&spec: &&Spec| worst(spec, Type::F32).count() + worst(spec, Type::F64).count();
    let listed = WORST.lines().filter(|line| !line.starts_with('#')).count();
    assert_eq!(estrin_math::SPECS.iter().map(tried).sum::<usize>(), listed);
}
