//! What a target offers, as `spirv.target_env` says it.

use estrin_ir::{AttrData, Diagnostic, Module, Op};

bitflags::bitflags! {
    /// The capabilities that decide how arithmetic is converted.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Capabilities: u16 {
        const SHADER = 1;
        const KERNEL = 1 << 1;
        const INT8 = 1 << 2;
        const INT16 = 1 << 3;
        const INT64 = 1 << 4;
        const FLOAT16 = 1 << 5;
        const FLOAT64 = 1 << 6;
        const BFLOAT16 = 1 << 7;
        const VECTOR16 = 1 << 8;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Extensions: u8 {
        const NO_INTEGER_WRAP_DECORATION = 1;
        const BFLOAT16 = 1 << 1;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Environment {
    /// Major and minor.
    pub version: (u8, u8),
    pub capabilities: Capabilities,
    pub extensions: Extensions,
}

/// Each capability with the names that declare it: its own, then those that imply it.
const CAPABILITIES: [(Capabilities, &str); 9] = [
    (
        Capabilities::SHADER,
        "Shader Geometry Tessellation GeometryPointSize TessellationPointSize GeometryStreams \
         MultiViewport AtomicStorage ImageGatherExtended StorageImageMultisample ClipDistance \
         CullDistance SampleRateShading SampledRect InputAttachment SparseResidency MinLod \
         SampledCubeArray ImageMSArray StorageImageExtendedFormats ImageQuery DerivativeControl \
         InterpolationFunction TransformFeedback StorageImageReadWithoutFormat \
         StorageImageWriteWithoutFormat UniformBufferArrayDynamicIndexing \
         SampledImageArrayDynamicIndexing StorageBufferArrayDynamicIndexing \
         StorageImageArrayDynamicIndexing DrawParameters MultiView VariablePointers \
         VariablePointersStorageBuffer PhysicalStorageBufferAddresses ShaderNonUniform \
         RuntimeDescriptorArray RayQueryKHR RayTracingKHR MeshShadingEXT MeshShadingNV",
    ),
    (
        Capabilities::KERNEL,
        "Kernel Vector16 Float16Buffer ImageBasic ImageReadWrite ImageMipmap Pipes PipeStorage \
         DeviceEnqueue SubgroupDispatch LiteralSampler NamedBarrier",
    ),
    (Capabilities::INT8, "Int8"),
    (Capabilities::INT16, "Int16"),
    (Capabilities::INT64, "Int64 Int64Atomics"),
    (Capabilities::FLOAT16, "Float16"),
    (Capabilities::FLOAT64, "Float64"),
    (Capabilities::BFLOAT16, "BFloat16TypeKHR BFloat16DotProductKHR BFloat16CooperativeMatrixKHR"),
    (Capabilities::VECTOR16, "Vector16"),
];

const EXTENSIONS: [(Extensions, &str); 2] = [
    (Extensions::NO_INTEGER_WRAP_DECORATION, "SPV_KHR_no_integer_wrap_decoration"),
    (Extensions::BFLOAT16, "SPV_KHR_bfloat16"),
];

impl Environment {
    /// That of a module that names none.
    pub(crate) const DEFAULT: Environment = Environment {
        version: (1, 0),
        capabilities: Capabilities::SHADER,
        extensions: Extensions::empty(),
    };

    /// Whether the version is 1.4 or later.
    pub(crate) fn is_1_4(&self) -> bool {
        self.version >= (1, 4)
    }

    /// What the op's own `spirv.target_env` says.
    pub(crate) fn attached_to(module: &Module, op: Op) -> Result<Option<Self>, Diagnostic> {
        let ir = &module.ir;
        let attributes = ir[op].details.as_ref().and_then(|details| details.attributes);
        let Some(attribute) = ir.attr_entry(attributes, "spirv.target_env") else {
            return Ok(None);
        };
        Self::read(module, attribute).map(Some).ok_or_else(|| {
            Diagnostic::at(ir[op].location.span, "cannot read this op's 'spirv.target_env'").with_help(
                "write #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>",
            )
        })
    }

    fn read(module: &Module, attribute: &AttrData) -> Option<Environment> {
        let outer = body(attribute, "#spirv.target_env<")?;
        let first = outer.split(',').next()?.trim();
        let triple = match module.metadata.aliases.iter().find(|alias| &*alias.0 == first) {
            Some(alias) => body(module.ir.attr_data(alias.1), "#spirv.vce<")?,
            None => outer.trim_start().strip_prefix("#spirv.vce<")?.to_owned(),
        };
        let (version, rest) = triple.split_once(',')?;
        let (capabilities, rest) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
        let rest = rest.trim_start().strip_prefix(',')?;
        let (extensions, _) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
        Some(Environment {
            version: (1, version.trim().strip_prefix("v1.")?.parse().ok()?),
            capabilities: declared(&CAPABILITIES, capabilities),
            extensions: declared(&EXTENSIONS, extensions),
        })
    }
}

/// The text of an opaque attribute after `start`, without comments.
fn body(attribute: &AttrData, start: &str) -> Option<String> {
    let AttrData::Opaque(text) = attribute else { return None };
    let lines = text.strip_prefix(start)?.lines();
    Some(lines.map(|line| line.split_once("//").map_or(line, |parts| parts.0)).collect())
}

fn declared<T: Copy + FromIterator<T>>(rows: &[(T, &str)], list: &str) -> T {
    let is_listed = |name: &str| list.split(',').any(|listed| listed.trim() == name);
    rows.iter().filter(|row| row.1.split(' ').any(is_listed)).map(|row| row.0).collect()
}
