//! Entry points against the interpreter, at every register width.

mod programs;
mod simulator;
mod stop;

use estrin_eval::Interpreter;
use estrin_ir::{
    Builder, CoreModel, Expr, Features, FloatPredicate, Function, Imm, IntPredicate, MathFeatures,
    Opcode, Scalar, Signature, SlotAccess, TailPolicy, Type, Values,
};
use estrin_passes::legalize::legalize;
use estrin_passes::vectorize::{Lengths, Vectorizer, scalar_entry, sink};
use fastrand::Rng;

use programs::{pieces, random_function};
use simulator::{Simulator, little_endian};

fn features(vector_bits: u32, float_registers: u32, pointer: Type) -> Features {
    Features {
        math: MathFeatures::default(),
        vector_bits,
        float_registers,
        core: if vector_bits == 512 { &CoreModel::ZEN_5 } else { &CoreModel::ZEN_3 },
        tail: if vector_bits == 512 && pointer == Type::I64 {
            TailPolicy::Mask
        } else {
            TailPolicy::Buffer
        },
        pointer,
        word: Type::I64,
        big_endian: false,
        rounds_quotients: true,
        is_native: |_| true,
    }
}

type Stage = fn(&mut Vectorizer, &Features);

/// `NAME_map`, by way of valid IR at every stage. Bit k of `skipped` leaves optional pass k out.
fn map_entry_without(function: &Function, features: &Features, skipped: u8) -> Function {
    let (is_simd, runs) = (features.vector_bits > 0, |pass: u8| skipped >> pass & 1 == 0);
    let stages: [(bool, Stage); 8] = [
        (true, |v, _| v.hoist()),
        (!is_simd && runs(0), |v, _| v.sink()),
        (is_simd, |v, _| v.if_convert()),
        (is_simd && runs(0), |v, _| v.speculate()),
        (is_simd && runs(1), Vectorizer::schedule),
        (is_simd, Vectorizer::interleave),
        (true, Vectorizer::widen),
        (true, |v, _| v.build_loop()),
    ];
    let mut vectorizer = Vectorizer::new(function.clone(), Lengths::Any);
    for (_, stage) in stages.into_iter().filter(|stage| stage.0) {
        stage(&mut vectorizer, features);
        vectorizer.verify().unwrap_or_else(|error| panic!("{error:?} in\n{vectorizer}"));
    }
    vectorizer.finish()
}

fn map_entry(function: &Function, features: &Features) -> Function {
    map_entry_without(function, features, 0)
}

fn element_bytes(ty: Type) -> usize {
    ty.bits().div_ceil(8) as usize
}

/// Small numbers, so that comparisons go both ways.
fn random_array(random: &mut Rng, ty: Type, n: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (legal, bits) in pieces(ty).repeat(n) {
        let number = random.i64(-4..12);
        let scalar =
            Scalar::from_f64(legal, number as f64 / 2.0).map_or(number as u64, |float| float.bits);
        bytes.extend(&scalar.to_le_bytes()[..bits as usize / 8]);
    }
    bytes
}

fn interpret(function: &Function, inputs: &[Vec<u8>], n: usize) -> Vec<Vec<u8>> {
    let mut outputs: Vec<_> =
        function.signature.outputs.iter().map(|&ty| vec![0; n * element_bytes(ty)]).collect();
    let inputs: Vec<&[u8]> = inputs.iter().map(Vec::as_slice).collect();
    let mut slices: Vec<&mut [u8]> = outputs.iter_mut().map(Vec::as_mut_slice).collect();
    Interpreter::new(function).unwrap().map(&inputs, &mut slices, n);
    outputs
}

fn run_map(
    function: &Function,
    features: &Features,
    inputs: &[Vec<u8>],
    n: usize,
) -> (Vec<Vec<u8>>, Simulator) {
    run_entry(&map_entry(function, features), function, features, inputs, n)
}

/// Runs `NAME_map`, with the first output in place of the first input of its size.
fn run_entry(
    entry: &Function,
    function: &Function,
    features: &Features,
    inputs: &[Vec<u8>],
    n: usize,
) -> (Vec<Vec<u8>>, Simulator) {
    let mut simulator = Simulator::new(features.vector_bits);
    let mut addresses: Vec<u64> = inputs.iter().map(|input| simulator.allocate(input)).collect();
    let sizes: Vec<usize> =
        function.signature.outputs.iter().map(|&ty| n * element_bytes(ty)).collect();
    let mut reused = (0..inputs.len())
        .find(|&slot| inputs[slot].len() == sizes[0] && !function.signature.is_uniform(slot));
    for &size in &sizes {
        addresses.push(
            reused
                .take()
                .map_or_else(|| simulator.allocate(&vec![0x55; size]), |input| addresses[input]),
        );
    }
    let pointer = |address: &u64| address.to_le_bytes()[..element_bytes(features.pointer)].to_vec();
    let args = simulator.allocate(&addresses.iter().flat_map(pointer).collect::<Vec<_>>());
    simulator.call(entry, &[args, n as u64]);
    let read = |(&address, size)| simulator.bytes(address, size).to_vec();
    (addresses[inputs.len()..].iter().zip(sizes).map(read).collect(), simulator)
}

fn run_scalar(function: &Function, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let mut function = function.clone();
    sink(&mut function);
    let entry = scalar_entry(&function, &features(0, 16, Type::I64));
    entry.verify().unwrap();
    let Signature { inputs: input_types, outputs, .. } = &function.signature;
    let mut arguments = Vec::new();
    for (input, &ty) in inputs.iter().zip(input_types) {
        arguments.extend(input.chunks(input.len() / pieces(ty).len()).map(little_endian));
    }
    let mut simulator = Simulator::new(0);
    if let [only] = entry.signature.outputs[..] {
        return vec![
            simulator.call(&entry, &arguments)[0].to_le_bytes()[..element_bytes(only)].to_vec(),
        ];
    }
    let pointers: Vec<u64> =
        outputs.iter().map(|&ty| simulator.allocate(&vec![0; element_bytes(ty)])).collect();
    simulator.call(&entry, &[arguments, pointers.clone()].concat());
    pointers
        .iter()
        .zip(outputs)
        .map(|(&pointer, &ty)| simulator.bytes(pointer, element_bytes(ty)).to_vec())
        .collect()
}

#[test]
fn a_uniform_argument_is_as_an_array_of_copies() {
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let plain = random_function(random);
        let features =
            features([0, 128, 256, 512][random.usize(..4)], 4 << random.u32(..7), Type::I64);
        let (mut function, n) = (plain.clone(), random.usize(2..70));
        let (mut inputs, mut copies) = (Vec::new(), Vec::new());
        for (slot, &ty) in plain.signature.inputs.iter().enumerate() {
            let count = if random.bool() { 1 } else { n };
            if count == 1 {
                function.signature.set_access(slot, SlotAccess::Uniform);
            }
            inputs.push(random_array(random, ty, count));
            copies.push(inputs[slot].repeat(n / count));
        }
        let expected = interpret(&plain, &copies, n);
        assert_eq!(interpret(&function, &inputs, n), expected, "seed {seed}");
        let (outputs, _) = run_map(&function, &features, &inputs, n);
        assert_eq!(outputs, expected, "seed {seed}: {function}");
    }
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let function = random_function(random);
        let arrays = |random: &mut Rng, n| -> Vec<_> {
            function.signature.inputs.iter().map(|&ty| random_array(random, ty, n)).collect()
        };
        let inputs = arrays(random, 1);
        assert_eq!(run_scalar(&function, &inputs), interpret(&function, &inputs, 1), "seed {seed}");

        let pointer = [Type::I32, Type::I64][random.usize(..2)];
        let features =
            features([0, 128, 128, 256, 512][random.usize(..5)], 4 << random.u32(..7), pointer);
        let n = random.usize(..70);
        let inputs = arrays(random, n);
        let (outputs, _) = run_map(&function, &features, &inputs, n);
        assert_eq!(outputs, interpret(&function, &inputs, n), "seed {seed}: {function}");
        if seed % 4 == 0 {
            let entry = map_entry_without(&function, &features, random.u8(1..4));
            assert_eq!(
                run_entry(&entry, &function, &features, &inputs, n).0,
                outputs,
                "seed {seed}"
            );
        }
    }
}

fn unary(ty: Type, body: impl Fn(Expr) -> Expr) -> Function {
    let mut function = Function::new("f", Signature::new(vec![ty], vec![ty]));
    let (block, x) = (function.body(), function.arguments()[0]);
    let b = &mut Builder::new(&mut function.ir, block);
    let result = b.express(MathFeatures::default(), |scope| body(scope.expr(x)).value());
    b.terminate(Opcode::Return, &[result]);
    function
}

/// `x * x + 1`, or for a negative `x` cold code that has the function's only `Sqrt`.
fn with_cold_code(x: Expr) -> Expr {
    (x * x + 1.0).rarely(x.lt(0.0), || (0..40).fold(x.abs().sqrt(), |y, _| y * x + 0.5))
}

/// How many registers went through a `Sqrt`.
fn cold_runs(function: &Function, values: &[f32]) -> usize {
    let inputs = [values.iter().flat_map(|value| value.to_le_bytes()).collect()];
    let (outputs, simulator) =
        run_map(function, &features(256, 16, Type::I64), &inputs, values.len());
    assert_eq!(outputs, interpret(function, &inputs, values.len()));
    simulator.counts.get(&Opcode::Sqrt).copied().unwrap_or(0)
}

fn occurrences(function: &Function, opcode: Opcode) -> usize {
    let mut count = 0;
    function
        .ir
        .walk(function.region, &mut |op| count += usize::from(function.ir[op].opcode == opcode));
    count
}

#[test]
fn every_length_stays_within_the_arrays() {
    let function = unary(Type::F32, with_cold_code);
    for n in 0..140 {
        assert_eq!(cold_runs(&function, &vec![2.0; n]), 0, "spare lanes took the cold code");
    }
}

#[test]
fn a_masked_tail_has_no_buffers_and_its_spare_lanes_take_no_cold_code() {
    let function = unary(Type::F32, |x| (x + x).rarely(x.lt(1.0), || x.sqrt()));
    for n in 0..200 {
        let (outputs, simulator) = run_map(
            &function,
            &features(512, 32, Type::I64),
            &[2.0_f32.to_le_bytes().repeat(n)],
            n,
        );
        assert_eq!(outputs, [4.0_f32.to_le_bytes().repeat(n)]);
        let count = |opcode| simulator.counts.get(&opcode).copied().unwrap_or(0);
        assert_eq!(count(Opcode::Sqrt), 0);
        assert_eq!(count(Opcode::Store) + count(Opcode::MaskedStore), n.div_ceil(16));
    }
}

#[test]
fn what_is_invariant_runs_once_and_a_rare_lane_under_its_branch_replays_one_copy() {
    let mut function = Function::new("f", Signature::new(vec![Type::F32; 2], vec![Type::F32]));
    function.signature.set_access(1, SlotAccess::Uniform);
    let (body, arguments) = (function.body(), function.arguments().to_vec());
    let builder = &mut Builder::new(&mut function.ir, body);
    let result = builder.express(MathFeatures::default(), |scope| {
        let [x, k] = [0, 1].map(|index| scope.expr(arguments[index]));
        k.gt(0.0).branch(|| (x / k.sqrt()).rarely(x.lt(0.0), || -x), || x).value()
    });
    builder.terminate(Opcode::Return, &[result]);
    let counts = |x: &[f32]| {
        let inputs = [x, &[4.0]].map(|it| it.iter().flat_map(|x| x.to_le_bytes()).collect());
        let (outputs, simulator) =
            run_map(&function, &features(256, 16, Type::I64), &inputs, x.len());
        assert_eq!(outputs, interpret(&function, &inputs, x.len()));
        [Opcode::Sqrt, Opcode::DivF].map(|opcode| simulator.counts[&opcode])
    };
    let mut x = [1.0; 480];
    assert_eq!(counts(&x), [1, 60]);
    x[100] = -1.0;
    assert_eq!(counts(&x), [1, 61]);
}

#[test]
fn cold_code_is_emitted_once_and_runs_only_for_copies_that_need_it() {
    let function = unary(Type::F32, with_cold_code);
    let entry = map_entry(&function, &features(256, 16, Type::I64));
    assert!(occurrences(&entry, Opcode::CmpF) > 2, "the hot code is not interleaved");
    assert_eq!(occurrences(&entry, Opcode::Sqrt), 1);
    let mut values = [1.0; 192];
    (values[11], values[13], values[100]) = (-1.0, -2.0, -3.0);
    assert_eq!(cold_runs(&function, &values), 2);
}

#[test]
fn only_the_copies_whose_guard_fails_are_replayed() {
    let function = unary(Type::F32, |x| x.sqrt().rarely(x.lt(0.0), || x + 1.0));
    let mut values = [1.0; 192];
    let usual = cold_runs(&function, &values);
    (values[11], values[13], values[100]) = (-1.0, -2.0, -3.0);
    assert_eq!(cold_runs(&function, &values), usual + 2);
}

#[test]
fn one_comparison_finds_a_key_beyond_its_bound_in_any_lane() {
    let tests: [fn(Expr) -> Expr; 4] = [
        |x| x.gt(5.0),
        |x| x.lt(-5.0),
        |x| x.abs().cmpf(FloatPredicate::Ugt, 5.0),
        |x| x.to_bits().gt(x.like(5.0).as_constant().unwrap().bits),
    ];
    for (test, ty) in tests.into_iter().flat_map(|test| [(test, Type::F32), (test, Type::F64)]) {
        let function = unary(ty, |x| (x * x * x * x).rarely(test(x), || x.like(7.0)));
        let five = Scalar::from_f64(ty, 5.0).unwrap().bits;
        let (sign, nan) = (1 << (ty.bits() - 1), Scalar::from_f64(ty, f64::NAN).unwrap().bits);
        for (place, unusual) in [five, five + 1, five + 1 + sign, nan].repeat(12).iter().enumerate()
        {
            // A NaN in the same lane of an earlier copy must hide nothing.
            let mut bits = [five - 1 - (u64::from(ty == Type::F64) << 32); 64];
            (bits[place % 4], bits[place + 4]) = (nan + sign, *unusual);
            let element = |bits: &u64| bits.to_le_bytes()[..element_bytes(ty)].to_vec();
            let inputs = [bits.iter().flat_map(element).collect()];
            let (outputs, _) = run_map(&function, &features(128, 16, Type::I64), &inputs, 64);
            assert_eq!(outputs, interpret(&function, &inputs, 64), "{function} at {place}");
        }
    }
}

#[test]
fn lanes_that_a_select_discards_take_no_cold_code() {
    let function = unary(Type::F32, |x| {
        let y = with_cold_code(x);
        x.lt(-5.0).select(x, x.gt(-1.0).select(y * 2.0, 0.0))
    });
    assert_eq!(cold_runs(&function, &[3.0, -2.0, -7.0].repeat(30)), 0);
    assert_eq!(cold_runs(&function, &[[3.0; 383].as_slice(), &[-0.5]].concat()), 1);
}

#[test]
fn scalar_code_skips_what_a_select_discards() {
    let function = unary(Type::F32, |x| x.gt(-1.0).select(with_cold_code(x) * 2.0, x + 1.0));
    let inputs = [[3.0f32, -2.0, -0.5, -7.0].iter().flat_map(|x| x.to_le_bytes()).collect()];
    let (outputs, simulator) = run_map(&function, &features(0, 16, Type::I64), &inputs, 4);
    assert_eq!(outputs, interpret(&function, &inputs, 4));
    assert_eq!(simulator.counts[&Opcode::Sqrt], 1);
}

/// Counts its trips.
fn counted_loop(unsigned: bool) -> Function {
    let mut function = Function::new("f", Signature::new(vec![Type::I32; 3], vec![Type::I32]));
    let (block, mut operands) = (function.body(), function.arguments().to_vec());
    let b = &mut Builder::new(&mut function.ir, block);
    let [zero, one] = [0, 1].map(|bits| b.constant(Scalar::new(Type::I32, bits)));
    let body = b.region(&[Type::I32; 2], Opcode::Yield, |b, carried| {
        Values::from_slice(&[b.op(Opcode::AddI, &[carried[1], one])])
    });
    operands.push(zero);
    let imm = if unsigned { IntPredicate::Ult.into() } else { Imm::None };
    let op = b.typed(Opcode::For, imm, &operands, &[Type::I32]);
    b.ir.details_mut(op).regions.push(body);
    b.terminate(Opcode::Return, &[b.ir.result(op)]);
    legalize(&mut function, &features(0, 16, Type::I64));
    function
}

#[test]
fn counted_loops_end_whatever_their_bounds() {
    const MAX: i32 = i32::MAX;
    // Lower bound, upper bound, step; trips if signed, trips if unsigned.
    let cases = [
        [0, 10, 3, 4, 4],
        [0, 10, 0, 0, 0],
        [0, 10, -1, 0, 1],
        [-2, 2, 1, 4, 0],
        [MAX - 5, MAX, 4, 2, 2],
        [-6, -1, 4, 2, 2],
        [i32::MIN, MAX, MAX, 3, 0],
        [1, -1, MAX, 0, 2],
    ];
    let column =
        |index: usize| cases.iter().flat_map(|case| case[index].to_le_bytes()).collect::<Vec<u8>>();
    for (unsigned, trips) in [(false, column(3)), (true, column(4))] {
        let (function, inputs) = (counted_loop(unsigned), [0, 1, 2].map(column));
        assert_eq!(interpret(&function, &inputs, cases.len())[0], trips);
        for vector_bits in [0, 128] {
            let (outputs, _) =
                run_map(&function, &features(vector_bits, 16, Type::I64), &inputs, cases.len());
            assert_eq!(outputs[0], trips);
        }
    }
}

#[test]
fn two_hundred_arrays() {
    let mut function = Function::new("f", Signature::new(vec![Type::F64; 200], vec![Type::F64]));
    let (block, arguments) = (function.body(), function.arguments().to_vec());
    let b = &mut Builder::new(&mut function.ir, block);
    let sum = arguments.into_iter().reduce(|sum, x| b.op(Opcode::AddF, &[sum, x]));
    b.terminate(Opcode::Return, sum.as_slice());
    let random = &mut Rng::with_seed(0);
    let inputs: Vec<_> = (0..200).map(|_| random_array(random, Type::F64, 37)).collect();
    for vector_bits in [0, 256] {
        let (outputs, _) = run_map(&function, &features(vector_bits, 16, Type::I64), &inputs, 37);
        assert_eq!(outputs, interpret(&function, &inputs, 37));
    }
}

#[test]
fn a_thousand_nested_regions_fit_a_small_stack() {
    fn nest(x: Expr, depth: u32) -> Expr {
        let inner = || estrin_ir::deeper(|| nest(x - 1.0, depth - 1));
        if depth == 0 { x.sqrt() } else { x.rarely(x.gt(0.0), inner) }
    }
    let run = || cold_runs(&unary(Type::F32, |x| nest(x, 1000)), &[3.0, 2000.0]);
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(run);
    assert!(thread.unwrap().join().unwrap() > 0);
}

#[test]
fn the_verifier_knows_the_forms_of_guards() {
    let fault = |opcode, imm, operands: &[usize]| {
        let signature = Signature::new(vec![Type::F32, Type::I1], Vec::new());
        let mut function = Function::new("f", signature);
        let (block, mut values) = (function.body(), function.arguments().to_vec());
        let b = &mut Builder::new(&mut function.ir, block);
        values.push(b.constant(Scalar::new(Type::F32, 0)));
        b.typed(opcode, imm, &operands.iter().map(|&it| values[it]).collect::<Values>(), &[]);
        b.terminate(Opcode::Return, &[]);
        function.verify().err().map_or(String::new(), |error| error.message)
    };
    let (key, mask, bound) = (0, 1, 2);
    let [ogt, ugt] = [FloatPredicate::Ogt, FloatPredicate::Ugt].map(Imm::from);
    assert_eq!(fault(Opcode::GuardMask, Imm::None, &[mask]), "");
    assert_eq!(fault(Opcode::GuardBound, ogt, &[key, bound]), "");
    assert!(fault(Opcode::GuardMask, Imm::None, &[key]).contains("'i1'"));
    assert!(fault(Opcode::GuardBound, ogt, &[key, key]).contains("constant bound"));
    assert!(fault(Opcode::GuardBound, ogt, &[mask, bound]).contains("a bound of type"));
    assert!(fault(Opcode::GuardBound, ugt, &[key, bound]).contains("'ogt' or 'olt'"));
    assert!(fault(Opcode::GuardBound, IntPredicate::Sgt.into(), &[key, bound]).contains("'sgt'"));
}
