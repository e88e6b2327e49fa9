//! The complex recipes, against correctly rounded references.

mod accuracy;
mod faddeeva;
mod flags;

use estrin_ir::{Builder, Flags, Function, MathFeatures, Opcode, Scalar, Signature, Type, Values};
use estrin_math::ComplexRange;
use estrin_passes::expand::expand_complex;

const WITH_FMA: MathFeatures = MathFeatures::WITH_FMA;

/// How many real numbers an op takes.
fn part_count(opcode: Opcode) -> usize {
    if opcode == Opcode::ComplexPowI { 2 } else { 2 * opcode.info().relation.arity().unwrap() }
}

/// One op, as a function of the parts of its operands.
#[derive(Clone, Copy, Debug)]
struct Subject {
    opcode: Opcode,
    part: Type,
    flags: Flags,
    /// The exponent of `powi`.
    count: i32,
    /// Whether a complex result is returned as two real ones.
    returns_parts: bool,
}

impl Subject {
    fn new(opcode: Opcode, part: Type) -> Self {
        Subject { opcode, part, flags: Flags::empty(), count: -3, returns_parts: true }
    }

    fn function(self) -> Function {
        let inputs = vec![self.part; part_count(self.opcode)];
        let mut function = Function::new("f", Signature::new(inputs, Vec::new()));
        let (body, arguments) = (function.body(), function.arguments().to_vec());
        let b = &mut Builder::new(&mut function.ir, body);
        let mut operands: Values =
            arguments.chunks(2).map(|parts| b.op(Opcode::ComplexCreate, parts)).collect();
        if self.opcode == Opcode::ComplexPowI {
            operands.push(b.constant(Scalar::new(Type::I32, self.count as u64)));
        }
        b.cursor.flags = self.flags;
        let mut results = vec![b.op(self.opcode, &operands)];
        if self.returns_parts && b.ir.ty(results[0]).is_complex() {
            results =
                [Opcode::ComplexRe, Opcode::ComplexIm].map(|part| b.op(part, &results)).into();
        }
        b.terminate(Opcode::Return, &results);
        function.signature.outputs = b.types(&results).into_vec();
        function
    }

    /// With real math functions left in it.
    fn lowered(self, range: ComplexRange, features: MathFeatures) -> Function {
        let mut function = self.function();
        expand_complex(&mut function.ir, function.region, range, features);
        function.verify().unwrap();
        function
    }

    fn scalars(self, numbers: &[f64]) -> Vec<Scalar> {
        numbers.iter().map(|&number| Scalar::from_f64(self.part, number).unwrap()).collect()
    }
}

fn numbers(scalars: &[Scalar]) -> Vec<f64> {
    scalars.iter().map(|scalar| scalar.to_f64().unwrap_or(scalar.bits as f64)).collect()
}

/// Every way to choose `count` of `values`, with repetition.
fn grid(values: &[f64], count: usize) -> Vec<Vec<f64>> {
    let extend = |rows: Vec<Vec<f64>>, _| {
        rows.iter()
            .flat_map(|row| values.iter().map(move |&value| [row, &[value][..]].concat()))
            .collect()
    };
    (0..count).fold(vec![Vec::new()], extend)
}
