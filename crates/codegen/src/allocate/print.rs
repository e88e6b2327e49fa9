//! A listing of allocated code, for tests and debugging.

use std::fmt::{self, Formatter};

use super::{Allocation, Placed, Step};
use crate::machine::Body;

impl Allocation {
    pub fn print(&self, body: &Body, f: &mut Formatter) -> fmt::Result {
        let saved: String = self.to_save.iter().map(|reg| format!(" {reg}")).collect();
        let saves = if saved.is_empty() { "" } else { ", saves" };
        writeln!(f, " (frame of {} bytes{saves}{saved}) {{", self.frame_bytes)?;
        let spell = |Placed { operation, result, scratch, operands, .. }: &Placed| {
            let result = result.map(|reg| format!("{reg} = ")).unwrap_or_default();
            let operands: String = operands.iter().map(|place| format!(" {place}")).collect();
            let scratch = scratch.map(|reg| format!(", overwriting {reg}")).unwrap_or_default();
            format!("{result}{}{operands}{scratch}", body.spell(*operation))
        };
        for step in &self.steps {
            match step {
                Step::Op(placed) => writeln!(f, "  {}", spell(placed)),
                Step::Move { to, from, .. } => writeln!(f, "  {to} = move {from}"),
                Step::AlignLoop => writeln!(f, "  align"),
                Step::Label(label) => writeln!(f, "L{}:", label.0),
                Step::Jump(label) => writeln!(f, "  jump L{}", label.0),
                Step::Branch { test, when, target } => {
                    let keyword = if *when { "if" } else { "unless" };
                    writeln!(f, "  jump L{} {keyword} {}", target.0, spell(test))
                }
                Step::Return => writeln!(f, "  return"),
            }?;
        }
        writeln!(f, "}}")
    }
}
