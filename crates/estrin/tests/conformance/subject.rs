//! What the suite runs: a source text, calls of its functions, and their right results.

use estrin_eval::{Interpreter, Oracle};
use estrin_ir::{Flags, Function, Scalar, Signature, Tier, Type};
use estrin_math::Spec;
use estrin_passes::inline;
use estrin_testing::functions::{alone, error};
use estrin_testing::targets::largest_batch;

/// Two trips of the widest loop, and then a tail. No batch but a single element divides an odd length.
pub fn elements() -> usize {
    2 * largest_batch() + 19
}

pub struct Subject {
    /// Names it in a failure.
    pub label: String,
    pub text: String,
    pub language: Language,
    pub settings: Settings,
    pub kernels: Vec<Kernel>,
}

pub enum Language {
    Mlir,
    Formula,
}

/// The options that bear on a result.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub tier: Tier,
    pub reproducible: bool,
    pub fastmath: String,
}

pub struct Kernel {
    pub name: String,
    pub signature: Signature,
    pub calls: Vec<Call>,
    /// If it is one math function: a result that is not the expected one must be within this bound.
    pub bound: Option<(&'static Spec, Tier)>,
    /// If it reduces, and so has no scalar form: its `n`. For 0 there is one call all the same,
    /// which has the uniform arguments and expects the reduced results.
    pub reduced_length: Option<usize>,
}

/// A complex number is two scalars, here and in [`Results`].
pub struct Call {
    pub arguments: Vec<Scalar>,
    pub expected: Vec<Scalar>,
    /// How many representable values a finite result may be off.
    pub tolerance: u64,
}

/// What each call of a kernel gave.
pub type Results = Vec<Vec<Scalar>>;

/// The functions of `text` as they are written, before any pass that could be at fault.
pub fn functions(text: &str) -> Vec<Function> {
    let module = estrin_mlir::parse(text).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    let extract = |func| {
        let mut function = inline::extract(&module, func).unwrap();
        function.signature.set_uniform_inputs(&inline::uniform_arguments(&module, func));
        function
    };
    module.functions().map(extract).collect()
}

/// The types of the scalars that make up values of these types.
pub fn scalar_types(types: &[Type]) -> Vec<Type> {
    let parts = |&ty| match ty {
        Type::Complex(format) => vec![Type::Float(format); 2],
        _ => vec![ty],
    };
    types.iter().flat_map(parts).collect()
}

/// The rows, with each uniform argument as it is in the first.
pub fn with_uniform_columns(signature: &Signature, mut rows: Vec<Vec<Scalar>>) -> Vec<Vec<Scalar>> {
    let slots = signature.inputs.iter().enumerate();
    let slots = slots.flat_map(|(slot, &ty)| vec![slot; scalar_types(&[ty]).len()]);
    for (column, _) in slots.enumerate().filter(|&(_, slot)| signature.is_uniform(slot)) {
        let first = rows[0][column];
        rows.iter_mut().for_each(|row| row[column] = first);
    }
    rows
}

impl Kernel {
    /// Calls whose right results are the interpreter's.
    pub fn interpreted(function: &Function, rows: Vec<Vec<Scalar>>) -> Kernel {
        let interpreter = Interpreter::new(function).unwrap();
        let call = |arguments: Vec<_>| Call {
            expected: interpreter.call(&arguments),
            arguments,
            tolerance: 0,
        };
        let calls = rows.into_iter().map(call).collect();
        Kernel {
            name: function.name.clone(),
            signature: function.signature.clone(),
            calls,
            bound: None,
            reduced_length: None,
        }
    }

    pub fn length(&self) -> usize {
        self.reduced_length.unwrap_or(self.calls.len())
    }

    /// Whether its first output is given the array of its first input.
    pub fn runs_in_place(&self) -> bool {
        let Signature { inputs, outputs, .. } = &self.signature;
        let are_arrays = !self.signature.is_uniform(0) && !self.signature.is_uniform(inputs.len());
        self.reduced_length.is_some_and(|length| length % 2 == 1)
            && are_arrays
            && inputs[0] == outputs[0]
    }

    /// Describes the first wrong result.
    pub fn check(&self, entry: &str, results: &Results) -> Result<(), String> {
        assert_eq!(results.len(), self.calls.len());
        let mut is_within_bound = self.judge();
        for (row, (call, got)) in self.calls.iter().zip(results).enumerate() {
            assert_eq!(got.len(), call.expected.len());
            let is_wrong = |&at: &usize| !is_close(got[at], call.expected[at], call.tolerance);
            if let Some(at) = (0..got.len()).find(is_wrong)
                && !is_within_bound(&call.arguments, got)
            {
                let arguments: Vec<_> = call.arguments.iter().copied().map(show).collect();
                let (arguments, got, right) =
                    (arguments.join(", "), show(got[at]), show(call.expected[at]));
                return Err(format!(
                    "result {at} of {entry}({arguments}), at element {row}, is {got}, not {right}"
                ));
            }
        }
        Ok(())
    }

    /// Tells whether results at some arguments are within `self.bound`. Without one, none are.
    fn judge(&self) -> impl FnMut(&[Scalar], &[Scalar]) -> bool {
        let mut judge = self.bound.map(|(spec, tier)| {
            let function = alone(spec.opcode, self.signature.outputs[0], Flags::empty());
            (spec, spec.bound.at(tier), Oracle::new(&function).unwrap())
        });
        move |arguments, results| {
            let Some((spec, bound, oracle)) = &mut judge else { return false };
            let verdict = oracle.judge(arguments, results).expect("the oracle decides");
            let x: Vec<f64> = arguments.iter().map(|x| x.to_f64().unwrap()).collect();
            error(spec, &x, results[0], verdict) <= *bound
        }
    }
}

/// NaNs are all alike. With no tolerance, the sign of a zero counts.
fn is_close(got: Scalar, expected: Scalar, tolerance: u64) -> bool {
    let rank = |x: Scalar| {
        let magnitude = i128::from(x.bits & !(1 << (x.ty.bits() - 1)));
        if x.signed() < 0 { -magnitude } else { magnitude }
    };
    match (got.to_f64(), expected.to_f64()) {
        (Some(x), Some(y)) if x.is_nan() || y.is_nan() => x.is_nan() && y.is_nan(),
        (Some(x), Some(y)) if x.is_finite() && y.is_finite() && tolerance > 0 => {
            rank(got).abs_diff(rank(expected)) <= tolerance.into()
        }
        _ => got.bits == expected.bits,
    }
}

fn show(x: Scalar) -> String {
    x.to_f64().map_or_else(|| x.signed().to_string(), |float| format!("{float:?}"))
}
