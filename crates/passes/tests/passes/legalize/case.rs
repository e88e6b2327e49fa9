//! A function of one op, compared with itself after `legalize`.

use estrin_eval::Interpreter;
use estrin_ir::{Builder, Flags, Function, Imm, Opcode, Relation, Scalar, Signature, Type, Values};
use estrin_passes::legalize::{legalize, saturate_conversions};
use estrin_testing::made_up_targets::{TARGETS, assert_legal, run};
use estrin_testing::samples::{edges, random};
use fastrand::Rng;

/// One op, and where its operands come from.
#[derive(Clone, Debug)]
pub struct Case {
    pub opcode: Opcode,
    pub imm: Imm,
    pub flags: Flags,
    pub operands: Vec<Source>,
    pub result: Type,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Argument(Type),
    Constant(Scalar),
    /// An argument of the first type, extended to the second, whose range is then known.
    Extended(Opcode, Type, Type),
}

impl Case {
    pub fn new(opcode: Opcode, imm: Imm, operands: &[Type], result: Type) -> Case {
        let operands = operands.iter().copied().map(Source::Argument).collect();
        Case { opcode, imm, flags: Flags::empty(), operands, result }
    }

    pub fn with(&self, position: usize, source: Source) -> Case {
        let mut case = self.clone();
        case.operands[position] = source;
        case
    }

    pub fn inputs(&self) -> Vec<Type> {
        let input = |source: &Source| match *source {
            Source::Argument(ty) | Source::Extended(_, ty, _) => Some(ty),
            Source::Constant(_) => None,
        };
        self.operands.iter().filter_map(input).collect()
    }

    fn function(&self) -> Function {
        let outputs = match self.opcode.info().relation {
            Relation::Pair(..) => vec![self.result; 2],
            Relation::Carry => vec![self.result, Type::I1],
            _ => vec![self.result],
        };
        let signature = Signature::new(self.inputs(), outputs.clone());
        let mut function = Function::new("f", signature);
        let (body, mut arguments) = (function.body(), function.arguments().to_vec().into_iter());
        let builder = &mut Builder::new(&mut function.ir, body);
        let operands = self.operands.iter().map(|&source| match source {
            Source::Argument(_) => arguments.next().unwrap(),
            Source::Constant(constant) => builder.constant(constant),
            Source::Extended(opcode, _, to) => builder.cast(opcode, arguments.next().unwrap(), to),
        });
        let operands: Values = operands.collect();
        builder.cursor.flags = self.flags;
        let op = builder.typed(self.opcode, self.imm, &operands, &outputs);
        builder.terminate(Opcode::Return, &builder.ir.results(op).collect::<Values>());
        function
    }

    /// All pairs of edge values, and `count` random rows.
    pub fn rows(&self, count: usize) -> Vec<Vec<Scalar>> {
        let (inputs, rng) = (self.inputs(), &mut Rng::with_seed(self.opcode as u64));
        let mut rows = vec![Vec::new()];
        for (position, &ty) in inputs.iter().enumerate() {
            let mut values = || if position < 2 { edges(ty) } else { vec![random(rng, ty)] };
            let extend =
                |row: &Vec<_>| values().iter().map(|&x| [row, &[x][..]].concat()).collect();
            rows = rows.iter().flat_map::<Vec<_>, _>(extend).collect();
        }
        rows.extend((0..count).map(|_| inputs.iter().map(|&ty| random(rng, ty)).collect()));
        // The sign of a NaN is not specified.
        rows.retain(|row| {
            self.opcode != Opcode::CopySign || !row.last().copied().is_some_and(is_nan)
        });
        rows
    }

    pub fn check(&self, rows: &[Vec<Scalar>]) {
        let mut original = self.function();
        let interpreter = Interpreter::new(&original).unwrap();
        let expected: Vec<_> = rows.iter().map(|row| interpreter.call(row)).collect();
        saturate_conversions(&mut original);
        let mut tried = Vec::new();
        for (name, features) in &TARGETS {
            let mut legal = original.clone();
            legalize(&mut legal, features);
            assert_legal(&legal, features);
            let listing = legal.to_string();
            if tried.contains(&listing) {
                continue;
            }
            for ((row, expected), got) in rows.iter().zip(&expected).zip(run(legal, features, rows))
            {
                let agrees = got.iter().zip(expected).all(|(&x, &y)| self.accepts(x, y));
                assert!(agrees, "{self:x?} on {name}: {row:x?} gave {got:x?}, not {expected:x?}");
            }
            tried.push(listing);
        }
    }

    fn accepts(&self, got: Scalar, expected: Scalar) -> bool {
        let is_zero = |x: Scalar| x.to_f64() == Some(0.0);
        got == expected
            || is_nan(got) && is_nan(expected)
            || self.flags.contains(Flags::NSZ) && is_zero(got) && is_zero(expected)
    }
}

pub fn is_nan(x: Scalar) -> bool {
    x.to_f64().is_some_and(f64::is_nan)
}
