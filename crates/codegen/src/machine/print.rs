//! A listing of machine IR, for tests and debugging.

use std::fmt::{self, Display, Formatter};

use super::{Body, Class, FLAGS, Inst, Kind, Operation, Place, Reg, VReg};

/// Deeper code is indented no further, so that the text stays linear in size.
const MAX_INDENT: usize = 40;

impl Display for Body {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.print(f, &|vreg| vreg.to_string())
    }
}

impl Body {
    /// `name` spells a value that an instruction defines. Any other is shown as its source.
    pub fn print(&self, f: &mut Formatter, name: &dyn Fn(VReg) -> String) -> fmt::Result {
        let definition = |&vreg: &VReg| match self.vregs[vreg].ty {
            FLAGS => format!("{}: flags", name(vreg)),
            ty => format!("{}: {ty}", name(vreg)),
        };
        let operand = |kind: &Kind, index: usize, vreg: VReg| match (self.vregs[vreg].source, kind)
        {
            (Some(source), _) => format!(" {source}"),
            (None, Kind::Op(_, rules))
                if rules.indirect != 0 && rules.indirect >> index & 1 != 0 =>
            {
                format!(" [{} + {}]", name(vreg), rules.offset)
            }
            (None, _) => format!(" {}", name(vreg)),
        };
        let mut depth = 0;
        for Inst { kind, operands, results } in &self.insts {
            let results = results.iter().map(definition).collect::<Vec<_>>().join(", ");
            let operands: String =
                operands.iter().enumerate().map(|(at, &it)| operand(kind, at, it)).collect();
            let (closes, text, opens) = match *kind {
                Kind::Entry => {
                    writeln!(f, " ({results}) {{")?;
                    depth = 1;
                    continue;
                }
                Kind::Op(operation, _) => (false, self.spell(operation), false),
                Kind::If { test, second_when, second_is_cold } => {
                    let keyword = if second_when { "unless" } else { "if" };
                    let cold = if second_is_cold { " (else is cold)" } else { "" };
                    (false, format!("{keyword}{cold} {}", self.spell(test.0)), true)
                }
                Kind::Else => (true, "else, yielding".into(), true),
                Kind::EndIf => (true, "end if, yielding".into(), false),
                Kind::Loop => (false, "loop".into(), true),
                Kind::While { test } => (true, format!("while {}", self.spell(test.0)), true),
                Kind::EndLoop => (true, "end loop, yielding".into(), false),
                Kind::Return => (false, "return".into(), false),
            };
            depth -= usize::from(closes);
            let (indent, equals) =
                (MAX_INDENT.min(2 * depth), if results.is_empty() { "" } else { " = " });
            let text =
                if operands.is_empty() { text.trim_end_matches(", yielding") } else { &text };
            writeln!(f, "{:indent$}{results}{equals}{text}{operands}", "")?;
            depth += usize::from(opens);
        }
        writeln!(f, "}}")
    }

    /// The name of its row, and its immediate unless that is 0.
    pub fn spell(&self, Operation { op, imm, .. }: Operation) -> String {
        let name = self.names[usize::from(op.0)];
        if imm == 0 { name.into() } else { format!("{name} [{imm}]") }
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let letter = match self.class() {
            Class::Int => 'i',
            Class::Float => 'f',
            Class::Mask => 'k',
        };
        write!(f, "{letter}{}", self.number())
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Place::Reg(reg) => write!(f, "{reg}"),
            Place::Stack(offset) => write!(f, "stack[{offset}]"),
            Place::Incoming(offset) => write!(f, "incoming[{offset}]"),
            Place::Pool(offset) => write!(f, "pool[{offset}]"),
            Place::Indirect(base, offset) => write!(f, "[{base} + {offset}]"),
            Place::StackAddress(offset) => write!(f, "&stack[{offset}]"),
            Place::PoolAddress(offset) => write!(f, "&pool[{offset}]"),
            Place::Constant(constant) => {
                let lane = estrin_ir::Scalar::new(constant.ty.lane(), constant.bits);
                match lane.to_f64() {
                    Some(float) => write!(f, "#{float:?}"),
                    None => write!(f, "#{}", super::register_value(lane)),
                }
            }
        }
    }
}
