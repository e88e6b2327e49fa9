//! One function of a module, made self-contained and scalar.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use estrin_ir::{
    Attr, AttrData, Block, Builder, Diagnostic, Dialect, Flags, Float, Function, Imm, Ir, Location,
    Module, Op, Opcode, Region, Relation, Scalar, Signature, Span, Type, TypeData, Value, Values,
    deeper,
};

use super::limits::CallGraph;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The scalar function that `func` computes, with its calls inlined and its shapes stripped.
pub fn extract(module: &Module, func: Op) -> Result<Function> {
    let source = &module.ir;
    let mut extractor = Extractor::new(module, func)?;
    let body = extractor.only_block(func, source.regions(func)[0])?;
    let span = source[func].location.span;
    let signature = Signature::new(
        extractor.types(source.arguments(body).iter().copied(), span)?,
        extractor.types(source.yielded(body).iter().copied(), span)?,
    );
    let mut function = Function::new(source.symbol_name(func).unwrap_or_default(), signature);
    let (block, arguments) = (function.body(), function.arguments().to_vec());
    let builder = &mut Builder::new(&mut function.ir, block);
    let returned = extractor.block(builder, body, &arguments)?;
    builder.terminate(Opcode::Return, &returned);
    Ok(function)
}

/// For each argument of `func`, whether it has the attribute `estrin.uniform`.
pub fn uniform_arguments(module: &Module, func: Op) -> Vec<bool> {
    let ir = &module.ir;
    let Some(AttrData::Array(dictionaries)) = ir.property(func, "arg_attrs") else {
        return vec![false; ir.function_signature(func).map_or(0, |(inputs, _)| inputs.len())];
    };
    dictionaries.iter().map(|&it| ir.attr_entry(Some(it), "estrin.uniform").is_some()).collect()
}

/// Copies ops as they apply to one element. The importer of tensors leaves it those that need no shape.
pub struct Extractor<'module> {
    source: &'module Ir,
    calls: CallGraph<'module>,
    values: SecondaryMap<Value, PackedOption<Value>>,
}

impl<'module> Extractor<'module> {
    /// Checks that every call under `func` can be inlined.
    pub fn new(module: &'module Module, func: Op) -> Result<Self> {
        let calls = CallGraph::checked(module, func)?;
        Ok(Extractor { source: &module.ir, calls, values: SecondaryMap::new() })
    }

    /// The function, and all that it calls, in no order.
    pub fn functions(&self) -> impl Iterator<Item = Op> {
        self.calls.reached()
    }

    /// The block that a call runs.
    pub fn callee_body(&self, call: Op) -> Result<Block> {
        let callee = self.calls.callee(call)?;
        self.only_block(callee, self.source.regions(callee)[0])
    }

    /// Appends the ops of `block`, and gives the operands of its terminator.
    fn block(
        &mut self,
        builder: &mut Builder,
        block: Block,
        arguments: &[Value],
    ) -> Result<Values> {
        let source = self.source;
        self.bind(source.arguments(block).iter().copied(), arguments);
        for &op in source.ops(block) {
            let operands = source.operands(op).iter().map(|&value| self.values[value].expand());
            let Some(operands) = operands.collect::<Option<Values>>() else {
                return Err(self.refuse(op, "it uses a value before its definition"));
            };
            if matches!(source[op].opcode, Opcode::Return | Opcode::Yield | Opcode::Condition) {
                return Ok(operands);
            }
            builder.cursor.location = Location::from(source[op].location.span);
            builder.cursor.flags = source[op].flags;
            let results = self.op(builder, op, operands)?;
            self.bind(source.results(op), &results);
        }
        Ok(Values::new())
    }

    fn bind(&mut self, originals: impl Iterator<Item = Value>, copies: &[Value]) {
        originals.zip(copies).for_each(|(original, &copy)| self.values[original] = copy.into());
    }

    /// Appends what `op` is to one element of each operand.
    pub fn op(&mut self, builder: &mut Builder, op: Op, operands: Values) -> Result<Values> {
        use Opcode::*;
        let source = self.source;
        let opcode = self.scalar_opcode(op)?;
        let types = self.types(source.results(op), source[op].location.span)?;
        match (opcode, source[op].imm) {
            (Call, _) => {
                let body = self.callee_body(op)?;
                deeper(|| self.block(builder, body, &operands))
            }
            (VectorBroadcast, _) => Ok(operands),
            (Poison, _) => Ok([constant(builder, types[0], [0, 0])].into_iter().collect()),
            (Const | ComplexConst, Imm::Attr(attr)) => match self.splat(attr) {
                Some(parts) => Ok([constant(builder, types[0], parts)].into_iter().collect()),
                None => Err(self.refuse(op, "its elements differ, so it has no scalar form")),
            },
            (_, imm) => {
                let copy = builder.typed(opcode, imm, &operands, &types);
                for &region in source.regions(op) {
                    let region = deeper(|| self.region(builder, op, region))?;
                    builder.ir.details_mut(copy).regions.push(region);
                }
                Ok(builder.ir.results(copy).collect())
            }
        }
    }

    /// What `op` is to one element, if a kernel can hold it.
    fn scalar_opcode(&self, op: Op) -> Result<Opcode> {
        use Opcode::*;
        let source = self.source;
        let is_scalar = |value: &Value| source.type_data(source.ty(*value)).is_none();
        match source[op].opcode {
            VectorFma => Ok(Fma),
            VectorBroadcast if source.operands(op).iter().all(is_scalar) => Ok(VectorBroadcast),
            VectorPrint => Err(self.refuse(op, "a kernel cannot print")),
            opcode if opcode.dialect() == Dialect::Vector => {
                Err(self.refuse(op, "it is not elementwise"))
            }
            Br | CondBr => Err(self.refuse_branch(op)),
            ScalingExtF | ScalingTruncF => Err(self.refuse(op, "it is only read and printed")),
            opcode @ (Call | Poison | If | For | While) => Ok(opcode),
            opcode if opcode.info().relation != Relation::Own => Ok(opcode),
            _ => Err(self.refuse(op, "a kernel holds only arith, math, complex, scf and calls")),
        }
    }

    fn region(&mut self, builder: &mut Builder, owner: Op, region: Region) -> Result<Region> {
        let source = self.source;
        if source.blocks(region).is_empty() {
            return Ok(builder.region(&[], Opcode::Yield, |_, _| Values::new()));
        }
        let block = self.only_block(owner, region)?;
        let span = source[owner].location.span;
        let types = self.types(source.arguments(block).iter().copied(), span)?;
        let (copy, arguments, outside) = builder.open_region(&types);
        let yielded = self.block(builder, block, &arguments)?;
        let terminator = source.ops(block).last().map_or(Opcode::Yield, |&op| source[op].opcode);
        builder.close_region(terminator, &yielded, outside);
        Ok(copy)
    }

    /// The block that runs, given that nothing may branch to the others.
    pub fn only_block(&self, owner: Op, region: Region) -> Result<Block> {
        let block = self.source.entry_block(region);
        match self.source.ops(block).last() {
            Some(&last) if self.source.blocks(region).len() > 1 => match self.source[last].opcode {
                Opcode::Return | Opcode::Yield | Opcode::Condition => Ok(block),
                _ => Err(self.refuse_branch(last)),
            },
            Some(_) => Ok(block),
            None => Err(self.refuse(owner, "it has an empty block")),
        }
    }

    /// The bits of the one number in a constant: its two parts, if it is complex.
    fn splat(&self, attr: Attr) -> Option<[u64; 2]> {
        match self.source.attr_data(attr) {
            AttrData::Int { words, .. } => Some([words.first().copied().unwrap_or(0), 0]),
            &AttrData::Float { bits, .. } => Some([bits as u64, 0]),
            AttrData::Array(parts) if let [re, im] = parts[..] => {
                Some([self.splat(re)?[0], self.splat(im)?[0]])
            }
            AttrData::Dense { elements, .. } => {
                let (&first, rest) = elements.split_first()?;
                rest.iter().all(|&other| other == first).then(|| self.splat(first))?
            }
            _ => None,
        }
    }

    fn types(&self, values: impl Iterator<Item = Value>, span: Span) -> Result<Vec<Type>> {
        values.map(|value| self.element(self.source.ty(value), span)).collect()
    }

    /// The type of an element, if a kernel can hold it.
    pub fn element(&self, ty: Type, span: Span) -> Result<Type> {
        use Float::{BF16, F16, F32, F64};
        let element = self.source.element_type(ty);
        let name = match (element, self.source.type_data(element)) {
            (Type::Int(1 | 8 | 16 | 32 | 64) | Type::Index, _) => return Ok(element),
            _ if matches!(element.format(), Some(F16 | BF16 | F32 | F64)) => return Ok(element),
            (_, None) => format!("the type {element}"),
            (_, Some(TypeData::Opaque(text))) => format!("the type {text}"),
            (_, Some(_)) => "a type that is not a signless integer, float or complex".to_owned(),
        };
        Err(Diagnostic::at(span, format!("{name} cannot be compiled")).with_help(
            "kernels have i1, i8, i16, i32, i64, index, f16, bf16, f32, f64 and complex floats",
        ))
    }

    pub fn refuse(&self, op: Op, reason: &str) -> Diagnostic {
        let data = &self.source[op];
        let unknown = data.details.as_ref().and_then(|details| details.name.as_deref());
        let name = unknown.unwrap_or(data.opcode.name());
        Diagnostic::at(data.location.span, format!("`{name}` cannot be compiled: {reason}"))
    }

    fn refuse_branch(&self, op: Op) -> Diagnostic {
        self.refuse(op, "control flow must be structured").with_help(
            "use `scf.if`, `scf.for` or `scf.while`; `--lift-cf-to-scf` in mlir-opt converts",
        )
    }
}

/// The constant with these bits: its two parts, if it is complex.
pub fn constant(builder: &mut Builder, ty: Type, parts: [u64; 2]) -> Value {
    builder.cursor.flags = Flags::empty();
    let Type::Complex(format) = ty else { return builder.constant(Scalar::new(ty, parts[0])) };
    let parts = parts.map(|bits| builder.constant(Scalar::new(Type::Float(format), bits)));
    builder.op(Opcode::ComplexCreate, &parts)
}
