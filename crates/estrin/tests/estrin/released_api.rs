//! A user of all that the first release documented: every item, method, field and trait.
//!
//! This file compiles against that release too. If it needs an edit, a user's program does.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;

use estrin::{
    Accuracy, DType, Element, Error, FastMath, Format, Input, Kernel, Options, Output, Program,
    Target, broadcast_shape,
};
use half::{bf16, f16};

/// Compiles only if each type has all the traits.
macro_rules! implements {
    ($($ty:ty),+ => $($traits:tt)+) => {
        const _: () = {
            const fn check<T: $($traits)+>() {}
            $(check::<$ty>();)+
        };
    };
}

implements!(
    Accuracy, DType, Error, FastMath, Format, Input, Kernel, Options, Output, Program, Target
    => Debug + Send + Sync + Unpin + RefUnwindSafe + 'static
);
implements!(
    Accuracy, DType, Error, FastMath, Format, Input, Kernel, Options, Program, Target => UnwindSafe
);
implements!(Accuracy, DType, FastMath, Format, Target => Copy + Eq + Hash);
implements!(Error, Input, Options, Program => Clone);
implements!(Accuracy, FastMath, Options, Target => Default);
implements!(Accuracy, FastMath, Target => FromStr<Err = Error>);
implements!(DType, Error => Display);
implements!(Error => std::error::Error);

// The signatures, to the letter.
type Made<T> = Result<T, Error>;
type Emit = fn(&Program, Format, &[DType], &str, &Options) -> Made<Vec<u8>>;
const _: fn(&str) -> Made<Program> = Program::from_formula;
const _: fn(&str) -> Made<Program> = Program::from_mlir;
const _: fn(Program, &str) -> Made<Program> = Program::with_entry;
const _: fn(&Program) -> Made<Vec<String>> = Program::argument_names;
const _: fn(&Program, &[DType], &Options) -> Made<Kernel> = Program::compile;
const _: Emit = Program::emit;
const _: fn(&Kernel) -> &[DType] = Kernel::inputs;
const _: fn(&Kernel) -> &[DType] = Kernel::outputs;
const _: fn(&Kernel) -> Option<&str> = Kernel::warning;
const _: fn(&Kernel, &[Input], &mut [Output]) -> Made<()> = Kernel::run;
const _: fn(&[Input]) -> Made<Vec<usize>> = broadcast_shape;
const _: fn(&'static [f32]) -> Input<'static> = Input::new::<f32>;
const _: fn(&'static f32) -> Input<'static> = Input::scalar::<f32>;
const _: fn(Input<'static>, &[usize]) -> Made<Input<'static>> = Input::with_shape;
const _: fn(&'static mut [f32]) -> Output<'static> = Output::new::<f32>;
const _: fn(Target, &str) -> Made<Target> = Target::with_cpu;
const _: fn(Target, &str) -> Made<Target> = Target::with_device;
const _: fn(&Error) -> &str = Error::message;
const _: fn(&Error) -> Option<&str> = Error::help;
const _: fn(&Error) -> Option<Range<usize>> = Error::span;

// A borrow may be shortened.
const _: for<'a> fn(Input<'static>, &'a ()) -> Input<'a> = |input, _| input;
const _: for<'a> fn(Output<'static>, &'a ()) -> Output<'a> = |output, _| output;

fn compile(formula: &str, types: &[DType], options: &Options) -> Kernel {
    Program::from_formula(formula).unwrap().compile(types, options).unwrap()
}

#[test]
fn every_element_type_goes_through_a_kernel() {
    fn copy<T: Element + Default + PartialEq + Debug>(value: T, dtype: DType, name: &str) {
        assert_eq!((T::DTYPE, dtype.to_string().as_str()), (dtype, name));
        let kernel = compile("x", &[dtype], &Options::default());
        assert_eq!((kernel.inputs(), kernel.outputs()), (&[dtype][..], &[dtype][..]));
        let mut copies = [T::default(); 3];
        kernel.run(&[Input::new(&[value; 3])], &mut [Output::new(&mut copies)]).unwrap();
        assert_eq!(copies, [value; 3]);
    }
    copy(true, DType::Bool, "bool");
    copy(i8::MIN, DType::I8, "i8");
    copy(i16::MIN, DType::I16, "i16");
    copy(i32::MIN, DType::I32, "i32");
    copy(i64::MIN, DType::I64, "i64");
    copy(u8::MAX, DType::U8, "u8");
    copy(u16::MAX, DType::U16, "u16");
    copy(u32::MAX, DType::U32, "u32");
    copy(u64::MAX, DType::U64, "u64");
    copy(f16::MAX, DType::F16, "f16");
    copy(bf16::MAX, DType::BF16, "bf16");
    copy(f32::MAX, DType::F32, "f32");
    copy(f64::MAX, DType::F64, "f64");
    copy([1.0_f32, 2.0], DType::C64, "c64");
    copy([1.0_f64, 2.0], DType::C128, "c128");
}

#[test]
fn inputs_broadcast_into_flat_outputs() {
    let program = Program::from_formula("a * x + y, x < y").unwrap();
    assert_eq!(program.argument_names().unwrap(), ["a", "x", "y"]);
    let kernel = program.clone().with_entry("f").unwrap().compile(&[], &Options::default());
    let (kernel, column) = (kernel.unwrap(), Input::new(&[1.0, 2.0]).with_shape(&[2, 1]).unwrap());
    let inputs = [Input::scalar(&10.0), column.clone(), Input::new(&[1.0, 2.0, 3.0])];
    assert_eq!(broadcast_shape(&inputs).unwrap(), [2, 3]);

    let (mut sums, mut less) = ([0.0; 6], [false; 6]);
    let mut outputs = [Output::new(&mut sums), Output::new(&mut less)];
    kernel.run(&inputs, &mut outputs).unwrap();
    assert!(kernel.run(&inputs[1..], &mut outputs).is_err());
    // The borrows end here, though `outputs` has not been dropped.
    assert_eq!(sums, [11.0, 12.0, 13.0, 21.0, 22.0, 23.0]);
    assert_eq!(less, [false, true, true, false, false, true]);

    assert!(column.with_shape(&[3]).is_err());
    assert!(broadcast_shape(&[Input::new(&[1, 2]), Input::new(&[1, 2, 3])]).is_err());
}

#[test]
fn every_option_can_be_read_and_set() {
    let mut options = Options::default();
    let Options { target, accuracy, fastmath, reproducible, threads, .. } = options.clone();
    assert_eq!((target, accuracy), ("native".parse().unwrap(), Accuracy::Precise));
    assert_eq!((fastmath, reproducible, threads), ("none".parse().unwrap(), false, None));
    assert_eq!(["precise", "fast"].map(|it| it.parse().ok()), [accuracy, Accuracy::Fast].map(Some));

    options.target = "interp".parse::<Target>().unwrap().with_cpu("x86-64-v2").unwrap();
    options.accuracy = Accuracy::Fast;
    options.fastmath = "contract,nnan".parse::<FastMath>().unwrap();
    options.reproducible = true;
    options.threads = NonZeroUsize::new(2);
    let (kernel, mut y) = (compile("exp2(x)", &[DType::F32], &options), [0.0_f32]);
    kernel.run(&[Input::scalar(&3.0_f32)], &mut [Output::new(&mut y)]).unwrap();
    assert_eq!((y, kernel.warning()), ([8.0], None));
    assert!(options.target.with_device("0").is_err());
}

#[test]
fn every_target_emits_every_format() {
    let text = "func.func @same(%x: f32) -> f32 { return %x : f32 }
                func.func @negated(%x: f32) -> f32 { %y = arith.negf %x : f32 return %y : f32 }";
    let module = Program::from_mlir(text).unwrap();
    assert!(module.argument_names().is_err());
    let program = module.with_entry("negated").unwrap();
    let names = "amd64 x86_64 x86-64 x64 arm64 aarch64 riscv64 rv64 loong64 loongarch64 mips mipsle \
                 mipsel mips64 mips64le mips64el wasm wasm32 spirv spirv-opencl";
    for name in names.split(' ') {
        let mut options = Options::default();
        options.target = name.parse().unwrap();
        for (format, symbol) in [
            (Format::Object, "my_negated_map"),
            (Format::Assembly, "my_negated_map"),
            (Format::Header, "my_negated_map"),
            (Format::Mlir, "@my_negated"),
        ] {
            let bytes = program.emit(format, &[], "my_", &options);
            let has_symbol = bytes.map(|it| String::from_utf8_lossy(&it).contains(symbol));
            let exists = format != Format::Header || !name.starts_with("spirv");
            assert_eq!(has_symbol.ok(), exists.then_some(true), "{name} {format:?}");
        }
    }
}

#[test]
fn an_error_points_into_the_text() {
    let error = Program::from_formula("1 + sqr(x)").unwrap_err();
    assert_eq!(error.span(), Some(4..7));
    assert!(error.message().contains("`sqr`") && error.help().unwrap().contains("`sqrt`"));
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.clone().into();
    assert!(boxed.to_string().starts_with(&format!("1:5: {}", error.message())));
}
