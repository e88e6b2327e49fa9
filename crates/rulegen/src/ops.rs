//! What rules need to know of the IR's ops.

use estrin_ir::{FloatPredicate, IntPredicate, Opcode, Relation, Traits};

pub fn find(name: &str) -> Option<Opcode> {
    Opcode::ALL.iter().copied().find(|opcode| format!("{opcode:?}") == name)
}

pub fn unknown(name: &str) -> String {
    let names = Opcode::ALL.iter().map(|opcode| format!("{opcode:?}"));
    let distance =
        |known: &String| strsim::levenshtein(&known.to_lowercase(), &name.to_lowercase());
    let nearest = names.min_by_key(distance).unwrap_or_default();
    format!("unknown op `{name}`; the nearest is `{nearest}`")
}

pub fn arity(opcode: Opcode) -> Option<usize> {
    match opcode {
        Opcode::StackSlot | Opcode::Poison => Some(0),
        Opcode::Load => Some(1),
        Opcode::Store => Some(2),
        Opcode::MaskedLoad | Opcode::MaskedStore => Some(3),
        _ => opcode.info().relation.arity(),
    }
}

/// The number of results, where it is fixed.
pub fn result_count(opcode: Opcode) -> Option<usize> {
    match (opcode, opcode.info().relation) {
        (Opcode::Load | Opcode::MaskedLoad | Opcode::StackSlot | Opcode::Poison, _) => Some(1),
        (Opcode::Store | Opcode::MaskedStore, _) => Some(0),
        _ if opcode.is(Traits::TERMINATOR) => Some(0),
        (_, Relation::Pair(..) | Relation::Carry) => Some(2),
        (_, Relation::Own) => None,
        _ => Some(1),
    }
}

pub fn is_comparison(opcode: Opcode) -> bool {
    matches!(opcode.info().relation, Relation::Compare(_))
}

/// The variant of `Imm` that holds the op's attribute.
pub fn attribute_variant(opcode: Opcode) -> Option<&'static str> {
    Some(match opcode {
        Opcode::Const => "Bits",
        Opcode::CmpI | Opcode::For => "Int",
        Opcode::CmpF => "Float",
        Opcode::Load | Opcode::Store | Opcode::MaskedLoad | Opcode::MaskedStore => "Access",
        Opcode::Lookup => "Table",
        Opcode::StackSlot | Opcode::TruncF => "Number",
        Opcode::Call | Opcode::ComplexConst => "Attr",
        _ => return None,
    })
}

/// The Rust path of the comparison's predicate called `name`.
pub fn predicate_path(opcode: Opcode, name: &str) -> Option<String> {
    fn has(all: &[impl std::fmt::Debug], name: &str) -> bool {
        all.iter().any(|predicate| format!("{predicate:?}") == name)
    }
    match opcode {
        Opcode::CmpI if has(IntPredicate::ALL, name) => Some(format!("ir::IntPredicate::{name}")),
        Opcode::CmpF if has(FloatPredicate::ALL, name) => {
            Some(format!("ir::FloatPredicate::{name}"))
        }
        _ => None,
    }
}
