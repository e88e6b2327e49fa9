//! The rules of modules, functions and calls.

use rustc_hash::FxHashMap;

use super::{Check, Verifier, require};
use crate::{Attr, AttrData, Diagnostic, Imm, Ir, Op, Opcode, Type};

/// An op that we do not know may have its name among its attributes.
fn symbol(ir: &Ir, op: Op) -> Option<&[u8]> {
    let details = ir[op].details.as_ref()?;
    let mut names = [details.properties, details.attributes]
        .into_iter()
        .filter_map(|d| ir.attr_entry(d, "sym_name"));
    match names.next()? {
        AttrData::String(name) => Some(name),
        _ => None,
    }
}

impl Verifier<'_> {
    /// Runs `inside` with the symbols that `op` holds in scope. An unknown op may hold some, and
    /// may or may not hide those around it.
    pub(super) fn with_symbols_of(
        &mut self,
        op: Op,
        inside: impl FnOnce(&mut Self) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (ir, is_module) = (self.ir, self.ir[op].opcode == Opcode::Module);
        if !is_module && ir[op].opcode != Opcode::Unknown {
            return inside(self);
        }
        let mut table = FxHashMap::default();
        for &inner in
            ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).flat_map(|&b| ir.ops(b))
        {
            let Some(name) = symbol(ir, inner) else { continue };
            if table.insert(name, inner).is_some() && is_module {
                return Err(self.blame(inner, format!("redefines '@{}'", name.escape_ascii())));
            }
        }
        let hidden = is_module.then(|| std::mem::take(&mut self.symbols));
        self.symbols.push(table);
        inside(self)?;
        self.symbols.pop();
        if let Some(hidden) = hidden {
            self.symbols = hidden;
        }
        Ok(())
    }

    pub(super) fn symbol_rules(
        &self,
        op: Op,
        parent: Option<Op>,
        operands: &[Type],
        results: &[Type],
    ) -> Check {
        match (self.ir[op].opcode, parent) {
            (Opcode::Module, _) => self.definition(op, parent).and_then(|()| self.module(op)),
            (Opcode::Func, _) => self.definition(op, parent).and_then(|()| self.function(op)),
            (Opcode::Call, _) => self.call(op, operands, results),
            (_, None) => Ok(()),
            (_, Some(parent)) => {
                require!(self.ir[parent].opcode == Opcode::Func, "belongs in 'func.func'");
                let (_, declared) = self.ir.function_signature(parent).unwrap_or_default();
                self.same_types("operands", operands, declared)
            }
        }
    }

    fn definition(&self, op: Op, parent: Option<Op>) -> Check {
        let ir = self.ir;
        let is_named = symbol(ir, op).is_some();
        let is_optional = ir[op].opcode == Opcode::Module && ir.property(op, "sym_name").is_none();
        require!(is_named || is_optional, "needs a string for its 'sym_name'");
        let holds_symbols =
            |parent: Op| matches!(ir[parent].opcode, Opcode::Module | Opcode::Unknown);
        require!(
            !is_named || parent.is_none_or(holds_symbols),
            "has a name, so it belongs in a module"
        );
        match ir.property(op, "sym_visibility") {
            None => Ok(()),
            Some(AttrData::String(it))
                if !is_named || matches!(&**it, b"public" | b"private" | b"nested") =>
            {
                Ok(())
            }
            Some(_) => Err("must be \"public\", \"private\" or \"nested\"".into()),
        }
    }

    fn module(&self, op: Op) -> Check {
        let ir = self.ir;
        let is_one_block =
            matches!(*ir.blocks(ir.regions(op)[0]), [only] if ir.arguments(only).is_empty());
        require!(is_one_block, "needs exactly one block, with no arguments");
        self.have_dialects(ir[op].details.as_ref().and_then(|details| details.attributes))
    }

    fn have_dialects(&self, dictionary: Option<Attr>) -> Check {
        match self.ir.attr_entries(dictionary).iter().find(|entry| !entry.0.contains('.')) {
            Some((name, _)) => {
                Err(format!("needs a dialect before the attribute '{name}', as in 'my.{name}'"))
            }
            None => Ok(()),
        }
    }

    fn function(&self, op: Op) -> Check {
        let ir = self.ir;
        let (inputs, results) = ir.function_signature(op).ok_or("needs a 'function_type'")?;
        for (name, count) in [("arg_attrs", inputs.len()), ("res_attrs", results.len())] {
            let Some(dictionaries) = self.dictionaries(op, name)? else { continue };
            require!(dictionaries.len() == count, "needs {count} dictionaries in '{name}'");
            dictionaries.iter().try_for_each(|&dictionary| self.have_dialects(Some(dictionary)))?;
        }
        self.is_unit_if_present(op, "no_inline")?;
        let Some(&entry) = ir.blocks(ir.regions(op)[0]).first() else {
            let visibility = ir.property(op, "sym_visibility");
            let is_hidden = matches!(visibility, Some(AttrData::String(it)) if **it != *b"public");
            require!(is_hidden, "has no body, so it must be private");
            return Ok(());
        };
        self.same_types("block arguments", &self.types(ir.arguments(entry).iter().copied()), inputs)
    }

    fn dictionaries(&self, op: Op, name: &str) -> Result<Option<&[Attr]>, super::Fault> {
        let is_dictionary = |&attr| matches!(self.ir.attr_data(attr), AttrData::Dictionary(_));
        match self.ir.property(op, name) {
            None => Ok(None),
            Some(AttrData::Array(all)) if all.iter().all(is_dictionary) => Ok(Some(all)),
            Some(_) => Err(format!("needs an array of dictionaries for its '{name}'")),
        }
    }

    fn is_unit_if_present(&self, op: Op, name: &str) -> Check {
        require!(
            self.ir.property(op, name).is_none_or(|it| *it == AttrData::Unit),
            "has an invalid '{name}'"
        );
        Ok(())
    }

    fn call(&self, op: Op, operands: &[Type], results: &[Type]) -> Check {
        let ir = self.ir;
        let name = match ir[op].imm {
            Imm::Attr(callee) if let AttrData::Symbol(path) = ir.attr_data(callee) => &path[0],
            _ => return Err("needs a 'callee'".into()),
        };
        self.is_unit_if_present(op, "no_inline")?;
        self.dictionaries(op, "arg_attrs").and(self.dictionaries(op, "res_attrs"))?;
        let callee = self.symbols.iter().rev().find_map(|table| table.get(name.as_bytes()));
        let callee = callee.filter(|&&callee| ir[callee].opcode == Opcode::Func);
        let Some(signature) = callee.and_then(|&callee| ir.function_signature(callee)) else {
            return Err(format!("calls '@{name}', which is no function in this module"));
        };
        self.same_types("operands", operands, signature.0)?;
        self.same_types("results", results, signature.1)
    }
}
