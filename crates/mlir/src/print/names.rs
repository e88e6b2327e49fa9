//! The names of values and blocks. They are MLIR's: numbers that restart in sibling regions, and
//! words for a few ops' results, such as `%c1_i32`.

use cranelift_entity::SecondaryMap;
use estrin_ir::spirv::Instruction;
use estrin_ir::{Attr, AttrData, Block, Def, Imm, Ir, Op, Opcode, Region, Type, Value, deeper};
use rustc_hash::FxHashSet;

use super::Printer;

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
        Opcode::Unknown => return spirv_stem(ir, op),
        _ => return None,
    };
    Some(Stem::Word(words[result]))
}

fn spirv_stem(ir: &Ir, op: Op) -> Option<Stem> {
    if Instruction::of(ir, op)? != Instruction::Constant || crate::syntax::is_misshapen(ir, op) {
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
        ir.regions(top).iter().for_each(|&region| names.name_region(ir, region));
        names
    }

    /// Names a region's own values before those of the regions in it, which go last to first.
    fn name_region(&mut self, ir: &Ir, region: Region) {
        let (mut inner, mut stems) = (Vec::new(), Vec::new());
        for (number, &block) in (0..).zip(ir.blocks(region)) {
            self.blocks[block] = number;
            for &argument in ir.arguments(block) {
                self.values[argument] = match number {
                    0 => Name::Argument(next(&mut self.counters.argument)),
                    _ => Name::Number(next(&mut self.counters.value)),
                };
            }
            for &op in ir.ops(block) {
                self.name_results(ir, op, &mut stems);
                inner.extend(ir.regions(op));
            }
        }
        let counters = self.counters;
        for &region in inner.iter().rev() {
            if !self.generic {
                self.counters = counters;
            }
            deeper(|| self.name_region(ir, region));
        }
        for stem in stems {
            self.taken.remove(&stem);
        }
    }

    fn name_results(&mut self, ir: &Ir, op: Op, stems: &mut Vec<Stem>) {
        let mut number = None;
        for (index, result) in ir.results(op).enumerate() {
            self.values[result] = match stem(ir, op, index).filter(|_| !self.generic) {
                None => Name::Number(*number.get_or_insert_with(|| next(&mut self.counters.value))),
                Some(stem) if self.taken.insert(stem) => {
                    stems.push(stem);
                    Name::Stem
                }
                Some(_) => Name::Suffixed(next(&mut self.counters.suffix)),
            };
        }
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block]
    }
}

impl Printer<'_> {
    pub fn value(&mut self, value: Value) -> &mut Self {
        match (self.names.values[value], self.ir.def(value)) {
            (Name::Number(number), Def::Result(op, index)) if self.ir.results(op).len() > 1 => {
                self.text("%").unsigned(number).text("#").unsigned(index)
            }
            (Name::Number(number), _) => self.text("%").unsigned(number),
            (Name::Argument(number), _) => self.text("%arg").unsigned(number),
            (Name::Stem, Def::Result(op, index)) => self.stem(op, index),
            (Name::Suffixed(suffix), Def::Result(op, index)) => {
                self.stem(op, index).text("_").unsigned(suffix)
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
        match results.clone().next().map(|first| self.names.values[first]) {
            None => self,
            Some(Name::Number(number)) if results.len() > 1 => {
                self.text("%").unsigned(number).text(":").display(results.len()).text(" = ")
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
