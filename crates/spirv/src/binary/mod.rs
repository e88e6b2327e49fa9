//! `NAME_map` as a Vulkan compute shader or an OpenCL kernel. See docs/guide/spirv.md.

mod arrays;
mod body;
mod entry;
mod module;
mod text;

use estrin_ir::{
    Builder, Diagnostic, Features, Function, Ir, MathFeatures, Op, OpShape, Opcode, Region, Type,
    deeper, rewrite,
};
use smallvec::smallvec;

use crate::{Capabilities, Environment, Extensions, convert};
pub use module::Module;
pub use spirv::Capability;

/// A shader's, unless specialization constant 0 says otherwise.
pub const WORKGROUP_SIZE: usize = 64;
/// See [`Buffers::Packed`].
pub const PACKED_MULTIPLE: usize = 256;

// SPIR-V's universal limits.
const MAX_NESTING: usize = 1023;
const MAX_IDS: u32 = 4_194_303;
const MAX_PARAMETERS: usize = 255;
const MAX_NAME_BYTES: usize = 65_535;
const MAX_VARIABLES: usize = 65_535;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Vulkan { buffers: Buffers, controls: FloatControls },
    OpenCl,
}

/// Where a shader finds its arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Buffers {
    /// Each at a binding of its own.
    Separate,
    /// End to end at binding 0, each padded to a multiple of [`PACKED_MULTIPLE`] elements.
    Packed,
}

/// What a shader asks of the device, for f32 and for f64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    pub keep_special_values: [bool; 2],
    pub keep_subnormals: [bool; 2],
    pub round_to_nearest: [bool; 2],
}

impl Flavor {
    /// What to legalize for. Only the ops that the flavour promises to be exact stay.
    pub fn features(self) -> Features {
        let is_native = if self == Flavor::OpenCl { is_exact_in_opencl } else { is_exact_anywhere };
        Features { rounds_quotients: false, ..Features::scalar(Type::I64, is_native) }
    }

    fn environment(self) -> Environment {
        let (version, model) = match self {
            Flavor::Vulkan { .. } => ((1, 3), Capabilities::SHADER),
            Flavor::OpenCl => ((1, 0), Capabilities::KERNEL),
        };
        let capabilities = model | Capabilities::INT64 | Capabilities::FLOAT64;
        Environment { version, capabilities, extensions: Extensions::empty() }
    }
}

fn is_exact_anywhere(shape: OpShape) -> bool {
    use Opcode::*;
    match shape.opcode {
        MulI | DivSI | DivUI | RemUI | ShlI | ShrSI | ShrUI | CmpI | Lookup => true,
        AbsI | MinSI | MaxSI | MinUI | MaxUI | FPToSI | FPToUI => true,
        Ctpop | MulUIExtended | MulSIExtended => shape.operand == Type::I32,
        // Mesa merges this one with a narrowing after it, and so rounds once for twice.
        SIToFP | UIToFP => (shape.operand, shape.result) != (Type::I64, Type::F64),
        _ => false,
    }
}

fn is_exact_in_opencl(shape: OpShape) -> bool {
    use Opcode::*;
    match shape.opcode {
        Fma | Floor | Ceil | Round | RoundEven | SIToFP | UIToFP => true,
        // pocl 7.1 cannot build these, and a kernel has 64-bit products anyway.
        MulUIExtended | MulSIExtended => false,
        _ => is_exact_anywhere(shape),
    }
}

pub fn entry_name(function: &Function) -> String {
    format!("{}_map", function.name)
}

/// A function that is legal for `flavor.features()`, with its ops converted to the SPIR-V dialect.
pub fn to_dialect(mut function: Function, flavor: Flavor) -> Result<Function, Diagnostic> {
    check_limits(&function, flavor)?;
    rewrite(&mut function.ir, function.region, &mut multiply_low_halves);
    convert(&mut function.ir, function.region, &flavor.environment())?;
    Ok(function)
}

/// A module with an entry point for each function, which [`to_dialect`] has converted.
pub fn encode(functions: &[Function], flavor: Flavor) -> Result<Module, Diagnostic> {
    let mut module = Module::new(flavor.environment().version);
    let shared = entry::Shared::declare(&mut module, flavor);
    functions.iter().for_each(|function| entry::write(&mut module, &shared, function));
    if module.bound() > MAX_IDS || module.variable_count() > MAX_VARIABLES {
        return Err(Diagnostic::new("the module is too large for SPIR-V")
            .with_help(format!("the limits are {MAX_IDS} values and {MAX_VARIABLES} arrays")));
    }
    Ok(module)
}

fn multiply_low_halves(builder: &mut Builder, op: Op) -> Option<estrin_ir::Values> {
    let (Opcode::MulWide, &[x, y]) = (builder.ir[op].opcode, builder.ir.operands(op)) else {
        return None;
    };
    builder.express(MathFeatures::default(), |scope| {
        Some(smallvec![((scope.expr(x) & u32::MAX) * (scope.expr(y) & u32::MAX)).value()])
    })
}

fn check_limits(function: &Function, flavor: Flavor) -> Result<(), Diagnostic> {
    let Function { name, signature, .. } = function;
    if entry_name(function).len() > MAX_NAME_BYTES {
        return Err(Diagnostic::new("the function's name is too long for SPIR-V"));
    }
    // The test of the length is one more level, and the length one more parameter.
    if nesting(&function.ir, function.region) >= MAX_NESTING {
        return Err(Diagnostic::new(format!("`{name}` nests too deeply for SPIR-V"))
            .with_help(format!("the limit is {} regions", MAX_NESTING - 1)));
    }
    if flavor == Flavor::OpenCl
        && signature.inputs.len() + signature.outputs.len() >= MAX_PARAMETERS
    {
        return Err(Diagnostic::new(format!("`{name}` has too many arrays for an OpenCL kernel"))
            .with_help(format!("the limit is {}", MAX_PARAMETERS - 1)));
    }
    Ok(())
}

/// How deeply regions nest within `region`.
pub fn nesting(ir: &Ir, region: Region) -> usize {
    let inner = ir.ops(ir.entry_block(region)).iter().flat_map(|&op| ir.regions(op));
    inner.map(|&inner| 1 + deeper(|| nesting(ir, inner))).max().unwrap_or(0)
}
