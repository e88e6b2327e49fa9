//! Every arith and math op, in every type, means the same after its conversion for any target.

mod machine;

use estrin_eval::evaluate;
use estrin_ir::Opcode::*;
use estrin_ir::{
    Builder, Class, Dialect, FloatPredicate, Function, Imm, IntPredicate, Opcode, Relation,
};
use estrin_ir::{Scalar, Signature, Type, Values, Width};
use estrin_spirv::{Capabilities, Environment, Extensions, convert};
use estrin_testing::files::reprinted_by_upstream;
use estrin_testing::samples::{edges, random};
use fastrand::Rng;

const RANDOM_ROWS: usize = 40;

macro_rules! targets {
    ($($name:ident: $($capability:ident)*, leaves $left:expr;)*) => {$(
        #[test]
        fn $name() {
            check_target(Capabilities::empty()$(| Capabilities::$capability)*, $left);
        }
    )*};
}

const NEVER: &[Opcode] = &[IPowI, ClampF, IsNormal, Erfc, Cbrt];

// With the ops that each leaves even in 32 bits.
targets! {
    core: FLOAT16 FLOAT64, leaves |op| {
        op.dialect() == Dialect::Math && ![AbsI, Ctpop, CopySign, IsNan, IsInf, IsFinite].contains(&op)
    };
    shader: SHADER, leaves shaders_lack;
    shader_with_every_type: SHADER INT8 INT16 INT64 FLOAT16 FLOAT64, leaves shaders_lack;
    shader_with_only_floats: SHADER FLOAT16 FLOAT64, leaves shaders_lack;
    kernel: KERNEL INT16, leaves kernels_lack;
    kernel_with_every_type: KERNEL INT8 INT16 INT64 FLOAT16 FLOAT64, leaves kernels_lack;
}

fn shaders_lack(opcode: Opcode) -> bool {
    NEVER.contains(&opcode) || matches!(opcode, Erf | Atan2)
}

fn kernels_lack(opcode: Opcode) -> bool {
    NEVER.contains(&opcode) || matches!(opcode, Ctlz | Cttz)
}

struct Case {
    opcode: Opcode,
    imm: Imm,
    operands: Vec<Type>,
    result: Type,
}

/// The types whose values the target keeps exactly, in its own types or in emulated ones.
fn types(class: Class, capabilities: Capabilities) -> Vec<Type> {
    let always = [Type::I1, Type::Int(4), Type::I8, Type::I16, Type::I32, Type::F32];
    let optional = [
        (Capabilities::INT64, Type::I64),
        (Capabilities::FLOAT16, Type::F16),
        (Capabilities::FLOAT64, Type::F64),
    ];
    let offered = optional.into_iter().filter(|row| capabilities.contains(row.0)).map(|row| row.1);
    let belongs = |ty: &Type| match class {
        Class::Float => ty.is_float(),
        Class::Int | Class::IntOrIndex => ty.is_int(),
        _ => true,
    };
    always.into_iter().chain(offered).filter(belongs).collect()
}

fn cases(opcode: Opcode, capabilities: Capabilities) -> Vec<Case> {
    let of = |class| types(class, capabilities).into_iter();
    let case = |operands, result| Case { opcode, imm: Imm::None, operands, result };
    match opcode.info().relation {
        Relation::Same(count, class) | Relation::Pair(count, class) => {
            of(class).map(|ty| case(vec![ty; count], ty)).collect()
        }
        Relation::Carry => of(Class::Int).map(|ty| case(vec![ty; 2], ty)).collect(),
        Relation::Test(count, class) => {
            of(class).map(|ty| case(vec![ty; count], Type::I1)).collect()
        }
        Relation::Select => of(Class::Any).map(|ty| case(vec![Type::I1, ty, ty], ty)).collect(),
        Relation::Compare(class) => {
            let predicates: Vec<Imm> = match class {
                Class::Float => FloatPredicate::ALL.iter().map(|&it| it.into()).collect(),
                _ => IntPredicate::ALL.iter().map(|&it| it.into()).collect(),
            };
            let with = |imm| of(class).map(move |ty| Case { imm, ..case(vec![ty; 2], Type::I1) });
            predicates.into_iter().flat_map(with).collect()
        }
        Relation::Cast(from, to, width) => {
            let pairs = of(from).flat_map(|from| of(to).map(move |to| (from, to)));
            let is_valid = |(from, to): &(Type, Type)| match width {
                Width::Wider => to.bits() > from.bits(),
                Width::Narrower => to.bits() < from.bits(),
                Width::Equal => to.bits() == from.bits(),
                _ => width == Width::Any,
            };
            pairs.filter(is_valid).map(|(from, to)| case(vec![from], to)).collect()
        }
        _ => Vec::new(),
    }
}

impl Case {
    fn function(&self, name: String) -> Function {
        let signature = Signature::new(self.operands.clone(), Vec::new());
        let mut function = Function::new(name, signature);
        let (arguments, body) = (function.arguments().to_vec(), function.body());
        let mut builder = Builder::new(&mut function.ir, body);
        let op = match self.opcode.info().relation {
            Relation::Cast(..) => builder.typed(self.opcode, self.imm, &arguments, &[self.result]),
            _ => builder.inferred(self.opcode, self.imm, &arguments),
        };
        let results: Values = builder.ir.results(op).collect();
        builder.terminate(Return, &results);
        function
    }

    /// Every pair of edge values in the last two places, and random rows.
    fn rows(&self, rng: &mut Rng) -> Vec<Vec<Scalar>> {
        let mut any = || self.operands.iter().map(|&ty| random(rng, ty)).collect::<Vec<_>>();
        let mut rows = vec![any()];
        for (place, &ty) in self.operands.iter().enumerate().rev().take(2) {
            let mut values = edges(ty);
            values.extend([-3.0, -2.5, 2.0].iter().filter_map(|&it| Scalar::from_f64(ty, it)));
            let with =
                |row: &Vec<Scalar>, value| [&row[..place], &[value], &row[place + 1..]].concat();
            rows = rows.iter().flat_map(|row| values.iter().map(|&it| with(row, it))).collect();
        }
        rows.extend((0..RANDOM_ROWS).map(|_| any()));
        rows.retain(|row| !machine::is_undefined(self.opcode, row, self.result));
        rows
    }

    fn agrees(&self, got: Scalar, wanted: Scalar) -> bool {
        let (Some(a), Some(b)) = (got.to_f64(), wanted.to_f64()) else { return got == wanted };
        // These take two instructions, and so round twice.
        let is_composed = matches!(self.opcode, Expm1 | Log1p | Log2 | Log10);
        let ulp = 0.5f64.powi(got.ty.format().unwrap().mantissa_bits() as i32) * b.abs().max(1.0);
        got == wanted || a.is_nan() && b.is_nan() || is_composed && (a - b).abs() <= 2.0 * ulp
    }

    fn check(&self, converted: &Function, rng: &mut Rng) {
        for row in self.rows(rng) {
            let wanted = evaluate(self.opcode, self.imm, &row, self.result).unwrap();
            let got = machine::run(converted, &row, rng);
            let agrees = got.iter().zip(&wanted).all(|(&got, &wanted)| self.agrees(got, wanted));
            let text = || estrin_mlir::print_functions(std::slice::from_ref(converted));
            assert!(
                agrees,
                "{:?} {row:x?} gave {got:x?}, not {wanted:x?}:\n{}",
                self.opcode,
                text()
            );
        }
    }
}

fn check_target(capabilities: Capabilities, leaves: fn(Opcode) -> bool) {
    let environment =
        Environment { version: (1, 0), capabilities, extensions: Extensions::empty() };
    let (mut converted, rng) = (Vec::new(), &mut Rng::with_seed(1));
    let opcodes =
        Opcode::ALL.iter().filter(|it| matches!(it.dialect(), Dialect::Arith | Dialect::Math));
    for case in opcodes.flat_map(|&opcode| cases(opcode, capabilities)) {
        let (opcode, operand) = (case.opcode, case.operands[0]);
        let mut function = case.function(format!("f{}", converted.len()));
        let outcome = convert(&mut function.ir, function.region, &environment);
        if operand.bits() == 32 || opcode.dialect() == Dialect::Arith && opcode != Bitcast {
            assert_eq!(outcome.is_err(), leaves(opcode), "{opcode:?} of {operand}: {outcome:?}");
        }
        if outcome.is_ok() {
            case.check(&function, rng);
            converted.push(function);
        }
    }

    let text = estrin_mlir::print_functions(&converted);
    let read_back = estrin_mlir::print(&estrin_mlir::parse(&text).unwrap(), Default::default());
    for reprinted in [read_back, reprinted_by_upstream(&text)] {
        text.lines().zip(reprinted.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(text.trim().len(), reprinted.trim().len());
    }
}

#[test]
fn an_op_that_does_not_fit_its_row_stays_generic() {
    for op in [
        r#"%0 = "spirv.IAdd"(%arg0) : (i32) -> i32"#,
        r#"%0 = "spirv.Select"(%arg0, %arg0, %arg0) : (i32, i32, i32) -> f32"#,
        r#"%0 = "spirv.CompositeExtract"(%arg0) <{indices = []}> : (i32) -> i32"#,
        r#"%0 = "spirv.Constant"() : () -> i32"#,
        r#""spirv.Constant"() <{value = 1 : i32}> : () -> ()"#,
    ] {
        let module = estrin_mlir::parse(&format!("func.func @f(%arg0: i32) {{ {op} return }}"));
        assert!(estrin_mlir::print(&module.unwrap(), Default::default()).contains(op), "{op}");
    }
}
