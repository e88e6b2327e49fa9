//! `vector.print`, in the words of MLIR's runtime.

use std::fmt;

use estrin_ir::{AttrData, Op, Type};

use super::compile::{Compiler, Outcome};
use super::{Event, Slot};
use crate::Bits;
use crate::exact::convert::sign_extend;
use crate::exact::encoding::Encoding;

const OPEN: &str = "( ";
const COMMA: &str = ", ";
const CLOSE: &str = " )";

#[derive(Clone, Debug)]
pub enum Piece {
    Text(std::borrow::Cow<'static, str>),
    Number(Slot, Type),
}

impl Compiler<'_> {
    pub(super) fn print(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        if let Some(AttrData::String(bytes)) = ir.property(op, "stringLiteral") {
            let text = String::from_utf8_lossy(bytes).into_owned();
            self.pause(Event::Print(vec![Piece::Text(text.into())]));
            return Ok(());
        }
        let mut pieces = Vec::new();
        if let Some(&value) = ir.operands(op).first() {
            let mut extents = self.extents(value);
            let count = self.slots_of(value).len();
            // A vector of rank 0 prints as one of rank 1, and a complex number as a pair.
            if extents.is_empty() && ir.ty(value) != self.part_type(value) {
                extents.push(count);
            }
            self.spend(count.saturating_mul(1 + extents.len()))?;
            lay_out(&extents, self.slots_of(value), self.part_type(value), &mut pieces);
        }
        let punctuation = match ir.property(op, "punctuation") {
            Some(AttrData::Opaque(text)) => text.trim_end_matches('>').rsplit('<').next(),
            _ => None,
        };
        let ending = match punctuation.map(str::trim) {
            Some("no_punctuation") => "",
            Some("open") => OPEN,
            Some("comma") => COMMA,
            Some("close") => CLOSE,
            _ => "\n",
        };
        pieces.push(Piece::Text(ending.into()));
        self.pause(Event::Print(pieces));
        Ok(())
    }
}

fn lay_out(extents: &[usize], slots: &[Slot], ty: Type, pieces: &mut Vec<Piece>) {
    // How many of the innermost dimensions begin at an element.
    let starting_at = |index: usize| {
        let sizes = extents.iter().rev().scan(1, |size, extent| {
            *size *= extent;
            Some(*size)
        });
        sizes.take_while(|&size| index.is_multiple_of(size)).count()
    };
    let text = |text: &'static str, count| std::iter::repeat_n(Piece::Text(text.into()), count);
    for (index, &slot) in slots.iter().enumerate() {
        pieces.extend(text(COMMA, index.min(1)).chain(text(OPEN, starting_at(index))));
        pieces.push(Piece::Number(slot, ty));
        pieces.extend(text(CLOSE, starting_at(index + 1)));
    }
}

impl Piece {
    pub fn write(&self, slots: &[Bits], out: &mut dyn fmt::Write) -> fmt::Result {
        let (bits, ty) = match *self {
            Piece::Text(ref text) => return out.write_str(text),
            Piece::Number(slot, ty) => (slots[slot as usize], ty),
        };
        match ty.format().and_then(Encoding::of) {
            Some(encoding) => {
                let sign = if bits & encoding.sign_bit() != 0 { "-" } else { "" };
                write!(out, "{sign}{}", general(encoding.to_f64(bits).abs()))
            }
            None if ty == Type::I1 || ty == Type::Index => write!(out, "{bits}"),
            None => write!(out, "{}", sign_extend(bits, ty.bits())),
        }
    }
}

/// C's `%g` of a number that is not negative.
fn general(number: f64) -> String {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{number:.5e}");
    match scientific.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((_, Ok(power @ -4..6))) => trimmed(&format!("{number:.*}", (5 - power) as usize)),
        Some((digits, Ok(power))) => format!("{}e{power:+03}", trimmed(digits)),
        _ => scientific.to_lowercase(),
    }
}
