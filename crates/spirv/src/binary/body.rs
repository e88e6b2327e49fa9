//! The ops of a converted function, with its regions as structured control flow.

use cranelift_entity::SecondaryMap;
use estrin_ir::spirv::{self as dialect, Form, Instruction, Number};
use estrin_ir::{Block, Flags, Imm, Ir, Opcode, Region, Scalar, Table, Type, Value, deeper};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, GlslStd450Op, Op, OpenclStd100Op, StorageClass};

use super::Flavor;
use super::module::{Id, Module, Operand, Operands, Section, list};

pub(super) struct Body<'a> {
    pub module: &'a mut Module,
    ir: &'a Ir,
    flavor: Flavor,
    ids: SecondaryMap<Value, Id>,
    /// The block that is being written.
    label: Id,
    /// For each constant float zero, the same value as the driver cannot foresee it.
    disguises: FxHashMap<Id, Id>,
    /// The variable that holds each table, by the table's constant.
    tables: FxHashMap<Id, Id>,
    /// The multiplies and sums that may be fused with each other.
    fusible: FxHashSet<estrin_ir::Op>,
    /// Whether any op reads or gives an f32, and an f64.
    pub float_widths: [bool; 2],
    pub forbids_contraction: bool,
}

impl<'a> Body<'a> {
    pub fn new(module: &'a mut Module, ir: &'a Ir, flavor: Flavor) -> Self {
        let (ids, label, disguises, tables, fusible) = Default::default();
        let (float_widths, forbids_contraction) = Default::default();
        Body {
            module,
            ir,
            flavor,
            ids,
            label,
            disguises,
            tables,
            fusible,
            float_widths,
            forbids_contraction,
        }
    }

    /// Drivers fold `x * 0` and `x + 0` whatever `x` is and whatever a shader asks. So zeros are
    /// computed from the `length`, which is not 0 where there is an element to compute.
    pub fn disguise_zeros(&mut self, region: Region, length: Id) {
        let (ir, module, mut zeros) = (self.ir, &mut *self.module, Vec::new());
        ir.walk(region, &mut |op| {
            let zero = dialect::constant(ir, op).filter(|it| it.to_f64() == Some(0.0));
            zeros.extend(zero.filter(|zero| !zeros.contains(zero)));
        });
        if self.flavor == Flavor::OpenCl || zeros.is_empty() {
            return;
        }
        let [one, top] = [1, 31].map(|number| module.integer(Type::I32, number));
        let less = module.compute(Op::ISub, Type::I32, list![length, one]);
        let flipped = module.compute(Op::Not, Type::I32, list![length]);
        let borrows = module.compute(Op::BitwiseAnd, Type::I32, list![less, flipped]);
        let is_empty = module.compute(Op::ShiftRightLogical, Type::I32, list![borrows, top]);
        for zero in zeros {
            let mut disguise = module.compute(Op::ConvertUToF, zero.ty, list![is_empty]);
            if zero.bits != 0 {
                disguise = module.compute(Op::FNegate, zero.ty, list![disguise]);
                module.decorate(list![disguise, Decoration::NoContraction]);
            }
            self.disguises.insert(module.constant(zero), disguise);
        }
    }

    pub fn bind(&mut self, values: impl IntoIterator<Item = Value>, ids: &[Id]) {
        values.into_iter().zip(ids).for_each(|(value, &id)| self.ids[value] = id);
    }

    pub fn operands(&self, values: &[Value]) -> Vec<Id> {
        let ids = values.iter().map(|&value| self.ids[value]);
        ids.map(|id| self.disguises.get(&id).copied().unwrap_or(id)).collect()
    }

    /// Writes all but the terminator, and gives that one's operands.
    pub fn block(&mut self, block: Block) -> Vec<Id> {
        let ir = self.ir;
        let ops = ir.ops(block).split_last().map_or(&[][..], |(_, ops)| ops);
        self.fusible.extend(ops.iter().filter_map(|&op| fusible_pair(ir, op)).flatten());
        for &op in ops {
            let results = match (ir[op].opcode, ir[op].imm) {
                (Opcode::If | Opcode::Rare, _) => deeper(|| self.selection(op)),
                (Opcode::While, _) => deeper(|| self.repetition(op)),
                (Opcode::Lookup, Imm::Table(table)) => vec![self.look_up(op, table)],
                _ => vec![self.instruction(op)],
            };
            self.bind(ir.results(op), &results);
        }
        self.operands(ir.yielded(block))
    }

    pub fn begin(&mut self, label: Id) {
        self.module.label(label);
        self.label = label;
    }

    pub fn jump(&mut self, target: Id) {
        self.state(Op::Branch, list![target]);
    }

    /// Ends the block. Gives the labels of the block that `condition` guards, and of the merge.
    pub fn open_selection(&mut self, condition: Id) -> [Id; 2] {
        let [guarded, merge] = self.labels();
        self.state(Op::SelectionMerge, list![merge, Operand::NoControl]);
        self.state(Op::BranchConditional, list![condition, guarded, merge]);
        [guarded, merge]
    }

    fn state(&mut self, op: Op, operands: Operands) {
        self.module.state(Section::Code, op, operands);
    }

    fn labels<const N: usize>(&mut self) -> [Id; N] {
        [(); N].map(|()| self.module.new_id())
    }

    /// `If`, or `Rare`, whose usual values stand for a second region.
    fn selection(&mut self, op: estrin_ir::Op) -> Vec<Id> {
        let (ir, operands) = (self.ir, self.operands(self.ir.operands(op)));
        let [first, second, merge] = self.labels();
        self.state(Op::SelectionMerge, list![merge, Operand::NoControl]);
        self.state(Op::BranchConditional, list![operands[0], first, second]);
        let [chosen, other] = [(0, first), (1, second)].map(|(index, label)| {
            self.begin(label);
            let values = match ir.regions(op).get(index) {
                Some(&region) => self.block(ir.entry_block(region)),
                None => operands[1..].to_vec(),
            };
            self.jump(merge);
            (values, self.label)
        });
        self.begin(merge);
        let phi = |(index, result): (usize, Value)| {
            let edges = list![chosen.0[index], chosen.1, other.0[index], other.1];
            self.module.compute(Op::Phi, ir.ty(result), edges)
        };
        ir.results(op).enumerate().map(phi).collect()
    }

    fn repetition(&mut self, op: estrin_ir::Op) -> Vec<Id> {
        let (ir, initial, outside) = (self.ir, self.operands(self.ir.operands(op)), self.label);
        let [before, after] = [0, 1].map(|index| ir.entry_block(ir.regions(op)[index]));
        let [header, test, rest, latch, merge] = self.labels();
        self.jump(header);

        self.begin(header);
        let first_phi = self.module.section(Section::Code).len();
        for (&argument, value) in ir.arguments(before).iter().zip(initial) {
            self.ids[argument] =
                self.module.compute(Op::Phi, ir.ty(argument), list![value, outside]);
        }
        // Unrolling would make constant zeros of counters.
        self.state(Op::LoopMerge, list![merge, latch, Operand::DontUnroll]);
        self.jump(test);

        self.begin(test);
        let mut handed = self.block(before);
        self.state(Op::BranchConditional, list![handed.remove(0), rest, merge]);

        self.begin(rest);
        self.bind(ir.arguments(after).iter().copied(), &handed);
        let next = self.block(after);
        for (phi, value) in self.module.section(Section::Code)[first_phi..].iter_mut().zip(next) {
            phi.operands.extend(list![value, latch]);
        }
        self.jump(latch);
        self.begin(latch);
        self.jump(header);
        self.begin(merge);
        handed
    }

    fn look_up(&mut self, op: estrin_ir::Op, table: &Table) -> Id {
        let (module, index) = (&mut *self.module, self.ir.operands(op)[0]);
        let (ty, index_type) = (self.ir.ty(self.ir.result(op)), self.ir.ty(index));
        let class = match self.flavor {
            Flavor::Vulkan { .. } => StorageClass::Private,
            Flavor::OpenCl => StorageClass::UniformConstant,
        };
        let shape = list![module.ty(ty), module.integer(Type::I32, table.0.len())];
        let array = module.declare(Op::TypeArray, shape);
        let entries = table.0.iter().map(|&bits| module.constant(Scalar::new(ty, bits)).into());
        let entries = entries.collect();
        let (constant, _) = module.intern(Op::ConstantComposite, Some(array), entries);
        let variable = self.tables.entry(constant);
        let variable = *variable.or_insert_with(|| module.variable(class, array, Some(constant)));

        let mask = module.integer(index_type, table.0.len() - 1);
        let mut index = module.compute(Op::BitwiseAnd, index_type, list![self.ids[index], mask]);
        if index_type != Type::I32 {
            index = module.compute(Op::UConvert, Type::I32, list![index]);
        }
        let address = module.address(Op::AccessChain, class, ty, list![variable, index]);
        module.compute(Op::Load, ty, list![address])
    }

    fn instruction(&mut self, op: estrin_ir::Op) -> Id {
        let (ir, values) = (self.ir, self.ir.operands(op));
        let Some(instruction) = Instruction::of(ir, op) else {
            unreachable!("{} was not converted", ir.op_name(op))
        };
        let mut operands: Operands = match instruction.form() {
            Form::Constant => {
                return self.module.constant(dialect::constant(ir, op).expect("it is a scalar"));
            }
            // No comparison with a constant zero is folded wrongly.
            Form::Test(_) => values.iter().map(|&value| self.ids[value].into()).collect(),
            _ => self.operands(values).into_iter().map(Operand::Id).collect(),
        };
        operands.extend(dialect::index(ir, op).map(Operand::Literal));
        let result = ir.ty(ir.result(op));
        let ty = if instruction.form() == Form::Pair {
            let member = self.module.ty(ir.ty(values[0]));
            self.module.declare(Op::TypeStruct, list![member, member])
        } else {
            self.module.ty(result)
        };
        let opcode = self.opcode(instruction.number(), &mut operands);
        let id = self.module.define(Section::Code, opcode, Some(ty), operands);

        for ty in [result, ir.ty(values[0])].into_iter().filter(|ty| ty.is_float()) {
            self.float_widths[usize::from(ty == Type::F64)] = true;
        }
        // Without the decoration a driver also reassociates, which `contract` does not allow.
        let is_free =
            self.fusible.contains(&op) || ir[op].flags.contains(Flags::CONTRACT | Flags::REASSOC);
        let is_arithmetic = result.is_float() && matches!(instruction.form(), Form::Same(_));
        if is_arithmetic && !is_free && self.flavor != Flavor::OpenCl {
            self.module.decorate(list![id, Decoration::NoContraction]);
        }
        self.forbids_contraction |= matches!(opcode, Op::FAdd | Op::FSub | Op::FMul)
            && !ir[op].flags.contains(Flags::CONTRACT);
        id
    }

    /// An extended instruction has its set and its number before its operands.
    fn opcode(&mut self, number: Number, operands: &mut Operands) -> Op {
        let (set, member) = match number {
            Number::Core(number) => return Op::from_u32(number).expect("the row has an opcode"),
            Number::Gl(number) => ("GLSL.std.450", GlslStd450Op::from_u32(number).map(Into::into)),
            Number::Cl(number) => ("OpenCL.std", OpenclStd100Op::from_u32(number).map(Into::into)),
        };
        let set = self.module.declare(Op::ExtInstImport, list![set]);
        operands.insert_many(0, [set.into(), member.expect("the set has the row's number")]);
        Op::ExtInst
    }
}

/// A sum, and a product that only it uses, if both allow contraction.
fn fusible_pair(ir: &Ir, sum: estrin_ir::Op) -> Option<[estrin_ir::Op; 2]> {
    let contracting = |op: estrin_ir::Op| {
        ir[op].flags.contains(Flags::CONTRACT).then(|| Instruction::of(ir, op))?
    };
    let (Instruction::FAdd | Instruction::FSub) = contracting(sum)? else { return None };
    let terms = ir.operands(sum).iter().filter(|&&term| ir.use_count(term) == 1);
    let mut terms = terms.filter_map(|&term| ir.defining_op(term));
    Some([sum, terms.find(|&op| contracting(op) == Some(Instruction::FMul))?])
}
