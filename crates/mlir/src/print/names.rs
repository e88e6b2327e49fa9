//! The names of values and blocks. They are MLIR's: numbers that restart in sibling regions, and
//! words for a few ops' results, such as `%c1_i32`.

use cranelift_entity::SecondaryMap;
use estrin_ir::spirv::Instruction;
use estrin_ir::{Attr, AttrData, Block, Def, Imm, Ir, Op, Opcode, Region, Type, Value, deeper};
use rustc_hash::FxHashSet;

use super::Printer;
use crate::syntax;

#[derive(Clone, Copy, Default)]
enum Name {
    /// No op in the module defines it.
    #[default]
    Missing,
    /// `%1`, which all the results of an op share.
    Number(u32),
    /// `%arg1`
    Argument(u32),
    Stem,
    /// `%stem_1`
    Suffixed(u32),
    /// `%in`, an argument of a linalg op's body.
    Role(Role),
    /// `%in_1`
    SuffixedRole(Role, u32),
}

#[derive(Clone, Copy)]
enum Role {
    In,
    Out,
    Init,
}

impl Role {
    fn word(self) -> &'static str {
        ["in", "out", "init"][self as usize]
    }

    /// How many of the arguments of the op's body are `In`, and what the others are.
    fn of_arguments(ir: &Ir, op: Op) -> Option<(usize, Role)> {
        let others = match ir.op_name(op) {
            "linalg.generic" => Role::Out,
            "linalg.reduce" => Role::Init,
            _ => return None,
        };
        Some((syntax::input_count(ir, op).filter(|_| !syntax::is_misshapen(ir, op))?, others))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stem {
    Word(&'static str),
    /// `c1_i32`
    Integer(Imm, Type),
    /// `cst1_i32`, `cst_f32`, `cst_vec_2xf32`
    Spirv(Option<Attr>, Type),
}

fn stem(ir: &Ir, op: Op, result: usize) -> Option<Stem> {
    let words: &[&str] = match ir[op].opcode {
        Opcode::Const => match (ir[op].imm, ir.ty(ir.result(op))) {
            (Imm::Bits(0), Type::I1) => &["false"],
            (_, Type::I1) => &["true"],
            (imm, ty) if ty.is_int() => return Some(Stem::Integer(imm, ty)),
            _ => &["cst"],
        },
        Opcode::ComplexConst => &["cst"],
        Opcode::AddUIExtended => &["sum", "overflow"],
        Opcode::MulSIExtended | Opcode::MulUIExtended => &["low", "high"],
        Opcode::SinCos => &["sin", "cos"],
        Opcode::Unknown => {
            return spirv_stem(ir, op).or_else(|| syntax::foreign_stem(ir, op).map(Stem::Word));
        }
        _ => return None,
    };
    Some(Stem::Word(words[result]))
}

fn spirv_stem(ir: &Ir, op: Op) -> Option<Stem> {
    if Instruction::of(ir, op)? != Instruction::Constant || syntax::is_misshapen(ir, op) {
        return None;
    }
    let (value, ty) = (ir.property_attr(op, "value")?, ir.ty(ir.result(op)));
    let is_number = |ty: Type| ty.is_float() || ir.int_width(ty).is_some();
    let is_vector = ir.is_vector(ty) && ir.element_count(ty).is_some();
    Some(match ir.int_value(value) {
        _ if ir.attr_type(value) != Some(ty) || !is_number(ir.element_type(ty)) => {
            Stem::Word("cst")
        }
        Some(0) if ty == Type::I1 => Stem::Word("false"),
        Some(_) if ty == Type::I1 => Stem::Word("true"),
        Some(_) => Stem::Spirv(Some(value), ty),
        None if is_number(ty) || is_vector && ir.shape(ty)?.len() == 1 => Stem::Spirv(None, ty),
        None => Stem::Word("cst"),
    })
}

#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    argument: u32,
    suffix: u32,
}

fn next(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

#[derive(Default)]
pub struct Names {
    values: SecondaryMap<Value, Name>,
    blocks: SecondaryMap<Block, u32>,
    /// In generic form there are no stems, and no number is used twice.
    generic: bool,
    counters: Counters,
    /// The stems that the enclosing regions use.
    taken: FxHashSet<Stem>,
}

impl Names {
    pub fn new(ir: &Ir, top: Op, generic: bool) -> Names {
        let mut names = Names { generic, ..Names::default() };
        names.values.resize(ir.value_count());
        ir.regions(top).iter().for_each(|&region| names.name_region(ir, top, region));
        names
    }

    /// Names a region's own values before those of the regions in it, which go last to first.
    fn name_region(&mut self, ir: &Ir, owner: Op, region: Region) {
        let (mut inner, mut stems) = (Vec::new(), Vec::new());
        let roles = Role::of_arguments(ir, owner).filter(|_| !self.generic);
        for (number, &block) in (0..).zip(ir.blocks(region)) {
            self.blocks[block] = number;
            for (index, &argument) in ir.arguments(block).iter().enumerate() {
                self.values[argument] = match number {
                    0 if let Some((inputs, others)) = roles => {
                        let role = if index < inputs { Role::In } else { others };
                        let suffix = self.claim(Stem::Word(role.word()), &mut stems);
                        suffix.map_or(Name::Role(role), |suffix| Name::SuffixedRole(role, suffix))
                    }
                    0 => Name::Argument(next(&mut self.counters.argument)),
                    _ => Name::Number(next(&mut self.counters.value)),
                };
            }
            for &op in ir.ops(block) {
                self.name_results(ir, op, &mut stems);
                inner.extend(ir.regions(op).iter().map(|&region| (op, region)));
            }
        }
        let counters = self.counters;
        for &(op, region) in inner.iter().rev() {
            if !self.generic {
                self.counters = counters;
            }
            deeper(|| self.name_region(ir, op, region));
        }
        for stem in stems {
            self.taken.remove(&stem);
        }
    }

    fn name_results(&mut self, ir: &Ir, op: Op, stems: &mut Vec<Stem>) {
        for (index, result) in ir.results(op).enumerate() {
            if index > 0 && self.share_a_name(ir, op) {
                self.values[result] = self.values[ir.result(op)];
                continue;
            }
            self.values[result] = match stem(ir, op, index).filter(|_| !self.generic) {
                None => Name::Number(next(&mut self.counters.value)),
                Some(stem) => self.claim(stem, stems).map_or(Name::Stem, Name::Suffixed),
            };
        }
    }

    /// Whether the op has several results under one name, as in `%1:2`. The first has its name.
    fn share_a_name(&self, ir: &Ir, op: Op) -> bool {
        ir.results(op).len() > 1
            && (ir[op].opcode == Opcode::Unknown
                || matches!(self.values[ir.result(op)], Name::Number(_)))
    }

    /// Takes a stem for this region, or gives the suffix that it needs because it is taken.
    fn claim(&mut self, stem: Stem, stems: &mut Vec<Stem>) -> Option<u32> {
        if !self.taken.insert(stem) {
            return Some(next(&mut self.counters.suffix));
        }
        stems.push(stem);
        None
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block]
    }
}

impl Printer<'_> {
    pub fn value(&mut self, value: Value) -> &mut Self {
        match self.ir.def(value) {
            Def::Result(op, index) if self.names.share_a_name(self.ir, op) => {
                self.name_of(value).text("#").unsigned(index)
            }
            _ => self.name_of(value),
        }
    }

    fn name_of(&mut self, value: Value) -> &mut Self {
        match (self.names.values[value], self.ir.def(value)) {
            (Name::Number(number), _) => self.text("%").unsigned(number),
            (Name::Argument(number), _) => self.text("%arg").unsigned(number),
            (Name::Stem, Def::Result(op, index)) => self.stem(op, index),
            (Name::Suffixed(suffix), Def::Result(op, index)) => {
                self.stem(op, index).text("_").unsigned(suffix)
            }
            (Name::Role(role), _) => self.text("%").text(role.word()),
            (Name::SuffixedRole(role, suffix), _) => {
                self.text("%").text(role.word()).text("_").unsigned(suffix)
            }
            _ => self.text("<<UNKNOWN SSA VALUE>>"),
        }
    }

    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.list(values, |p, &value| p.value(value))
    }

    /// What stands before an op's name: `%1 = `, `%1:2 = `, `%low, %high = ` or nothing.
    pub(super) fn result_names(&mut self, op: Op) -> &mut Self {
        let results = self.ir.results(op);
        match results.clone().next() {
            None => self,
            Some(first) if self.names.share_a_name(self.ir, op) => {
                self.name_of(first).text(":").display(results.len()).text(" = ")
            }
            Some(_) => self.list(results, Self::value).text(" = "),
        }
    }

    pub fn block_name(&mut self, block: Block) -> &mut Self {
        let number = self.names.block_number(block);
        self.text("^bb").unsigned(number)
    }

    fn stem(&mut self, op: Op, result: u32) -> &mut Self {
        match stem(self.ir, op, result as usize).expect("it was named by its stem") {
            Stem::Word(word) => self.text("%").text(word),
            Stem::Spirv(value, ty) => {
                self.text("%cst");
                if let Some(value) = value {
                    self.number(self.ir.attr_data(value));
                }
                match self.ir.element_count(ty) {
                    Some(count) => self.text("_vec_").display(count).text("x"),
                    None => self.text("_"),
                };
                self.ty(self.ir.element_type(ty))
            }
            Stem::Integer(imm, ty) => {
                self.text("%c");
                match imm {
                    Imm::Attr(attr) => self.number(self.ir.attr_data(attr)),
                    Imm::Bits(bits) => self.number(&AttrData::from(estrin_ir::Scalar { ty, bits })),
                    _ => false,
                };
                if ty == Type::Index { self } else { self.text("_").ty(ty) }
            }
        }
    }

    /// Much of the output is these, and `Display` takes several times as long.
    pub(super) fn unsigned(&mut self, number: u32) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }
}
