//! An entry point: one invocation loads an element, computes, and stores the results.

use estrin_ir::{Function, Type};
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel,
    Op, StorageClass,
};

use super::arrays::{Array, Element, arrays, block_of};
use super::body::Body;
use super::module::{Id, Module, Operand, Section, list};
use super::{Flavor, FloatControls, WORKGROUP_SIZE, entry_name};

/// What the entry points of a module have in common.
pub(super) struct Shared {
    flavor: Flavor,
    /// The type of an index and of the length.
    size: Type,
    invocation: Id,
    /// A shader's, which hold the length. A kernel's last parameter does.
    push_constants: Option<Id>,
}

impl Shared {
    pub fn declare(module: &mut Module, flavor: Flavor) -> Shared {
        let (size, models) = if flavor == Flavor::OpenCl {
            module.require(Capability::Addresses);
            module.require(Capability::Kernel);
            (Type::I64, list![AddressingModel::Physical64, MemoryModel::OpenCL])
        } else {
            module.require(Capability::Shader);
            (Type::I32, list![AddressingModel::Logical, MemoryModel::GLSL450])
        };
        module.state(Section::MemoryModel, Op::MemoryModel, models);
        let triple = triple_of(module, size);
        let invocation = module.variable(StorageClass::Input, triple, None);
        module.decorate(list![invocation, Decoration::BuiltIn, BuiltIn::GlobalInvocationId]);
        let push_constants = (flavor != Flavor::OpenCl).then(|| {
            declare_workgroup_size(module);
            let length = module.ty(size);
            let block = block_of(module, length);
            module.variable(StorageClass::PushConstant, block, None)
        });
        Shared { flavor, size, invocation, push_constants }
    }

    /// Begins the function, and finds which element it is to compute.
    fn open(&self, module: &mut Module, arrays: &mut [Array]) -> (Id, Element) {
        let &Shared { flavor, size, .. } = self;
        let mut types = vec![module.declare(Op::TypeVoid, list![])];
        if flavor == Flavor::OpenCl {
            types.extend(arrays.iter().map(|array| array.parameter_type(module)));
            types.push(module.ty(size));
        }
        let signature =
            module.declare(Op::TypeFunction, types.iter().map(|&ty| ty.into()).collect());
        let mut define = |op, ty, operands| module.define(Section::Code, op, ty, operands);
        let function = define(Op::Function, Some(types[0]), list![Operand::NoControl, signature]);
        let parameters: Vec<Id> =
            types[1..].iter().map(|&ty| define(Op::FunctionParameter, Some(ty), list![])).collect();
        arrays.iter_mut().zip(&parameters).for_each(|(array, &id)| array.parameter = id);
        define(Op::Label, None, list![]);

        let triple = triple_of(module, size);
        let place = module.define(Section::Code, Op::Load, Some(triple), list![self.invocation]);
        let index = module.compute(Op::CompositeExtract, size, list![place, 0]);
        let length = match self.push_constants {
            Some(block) => {
                let path = list![block, module.integer(size, 0)];
                let address =
                    module.address(Op::AccessChain, StorageClass::PushConstant, size, path);
                module.compute(Op::Load, size, list![address])
            }
            None => parameters[arrays.len()],
        };
        (function, Element { flavor, index, length, ty: size })
    }
}

fn triple_of(module: &mut Module, ty: Type) -> Id {
    let component = module.ty(ty);
    module.declare(Op::TypeVector, list![component, 3])
}

fn declare_workgroup_size(module: &mut Module) {
    let (word, triple) = (module.ty(Type::I32), triple_of(module, Type::I32));
    let (usual, one) = (list![WORKGROUP_SIZE as u32], module.integer(Type::I32, 1));
    let width = module.define(Section::Globals, Op::SpecConstant, Some(word), usual);
    let sides = list![width, one, one];
    let size = module.define(Section::Globals, Op::SpecConstantComposite, Some(triple), sides);
    module.decorate(list![width, Decoration::SpecId, 0]);
    module.decorate(list![size, Decoration::BuiltIn, BuiltIn::WorkgroupSize]);
}

/// `function` is converted to the spirv dialect.
pub(super) fn write(module: &mut Module, shared: &Shared, function: &Function) {
    let mut arrays = arrays(function);
    let (id, element) = shared.open(module, &mut arrays);
    let inside = module.compute(Op::ULessThan, Type::I1, list![element.index, element.length]);

    let mut body = Body::new(module, &function.ir, shared.flavor);
    let [work, done] = body.open_selection(inside);
    body.begin(work);
    body.disguise_zeros(function.region, element.length);
    for array in arrays.iter().filter(|array| array.is_input) {
        if array.parts.iter().any(|&part| function.ir.use_count(part) > 0) {
            let parts = array.load(body.module, element);
            body.bind(array.parts.iter().copied(), &parts);
        }
    }
    body.block(function.body());
    for array in arrays.iter().filter(|array| !array.is_input) {
        let parts = body.operands(array.parts);
        array.store(body.module, element, &parts);
    }
    body.jump(done);
    body.begin(done);
    let Body { float_widths, forbids_contraction, .. } = body;
    module.state(Section::Code, Op::Return, list![]);
    module.state(Section::Code, Op::FunctionEnd, list![]);

    let (model, mode) = match shared.flavor {
        Flavor::Vulkan { controls, .. } => {
            request_controls(module, id, controls, float_widths);
            let size = list![id, ExecutionMode::LocalSize, WORKGROUP_SIZE as u32, 1, 1];
            (ExecutionModel::GLCompute, Some(size))
        }
        Flavor::OpenCl => {
            let mode = list![id, ExecutionMode::ContractionOff];
            (ExecutionModel::Kernel, forbids_contraction.then_some(mode))
        }
    };
    if let Some(mode) = mode {
        module.state(Section::ExecutionModes, Op::ExecutionMode, mode);
    }
    let entry = list![model, id, entry_name(function).as_str(), shared.invocation];
    module.state(Section::EntryPoints, Op::EntryPoint, entry);
}

/// `used` tells whether the function computes in f32, and in f64.
fn request_controls(module: &mut Module, function: Id, controls: FloatControls, used: [bool; 2]) {
    use {Capability as Needs, ExecutionMode as Mode};
    let rows = [
        (
            controls.keep_special_values,
            Mode::SignedZeroInfNanPreserve,
            Needs::SignedZeroInfNanPreserve,
        ),
        (controls.keep_subnormals, Mode::DenormPreserve, Needs::DenormPreserve),
        (controls.round_to_nearest, Mode::RoundingModeRTE, Needs::RoundingModeRTE),
    ];
    for (offered, mode, capability) in rows {
        for width in (0..2).filter(|&width| offered[width] && used[width]) {
            module.require(capability);
            module.require_extension("SPV_KHR_float_controls");
            let request = list![function, mode, 32_u32 << width];
            module.state(Section::ExecutionModes, Op::ExecutionMode, request);
        }
    }
}
