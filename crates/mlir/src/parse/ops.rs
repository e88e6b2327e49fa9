//! One op: its results, its generic form, and the step from what was read to an `OpData`.

use estrin_ir::{
    Attr, AttrData, Block, Details, Diagnostic, Dialect, Flags, Imm, Location, Op, Opcode, Region,
    Span, Type, Values,
};
use smallvec::SmallVec;

use super::tokens::List;
use super::{Operand, Parser, Result};
use crate::lexer::Token;
use crate::{properties, syntax};

pub type Entries = Vec<(Box<str>, Attr)>;

/// An op that is being read.
pub struct OpState {
    pub opcode: Opcode,
    /// The name of an `Unknown` op.
    name: Option<Box<str>>,
    pub span: Span,
    pub operands: Values,
    pub types: SmallVec<[Type; 2]>,
    pub imm: Imm,
    pub flags: Flags,
    pub regions: SmallVec<[Region; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    pub first_successor_operands: Option<usize>,
    pub properties: Entries,
    /// The properties of an `Unknown` op in generic form, which may be any attribute.
    foreign_properties: Option<Attr>,
    /// Those that are properties of a known op are moved there in the end.
    pub attributes: Entries,
}

impl OpState {
    pub fn new(name: &str, span: Span) -> OpState {
        let opcode = Opcode::from_name(name).filter(|opcode| opcode.dialect() != Dialect::Estrin);
        OpState {
            opcode: opcode.unwrap_or(Opcode::Unknown),
            name: opcode.is_none().then(|| name.into()),
            span,
            operands: Values::new(),
            types: SmallVec::new(),
            imm: Imm::None,
            flags: Flags::empty(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
            first_successor_operands: None,
            properties: Vec::new(),
            foreign_properties: None,
            attributes: Vec::new(),
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.opcode.name())
    }
}

impl<'a> Parser<'a> {
    /// Reads one op onto the end of `block`.
    pub(super) fn operation(&mut self, block: Block) -> Result<()> {
        let mut names = List::new();
        if self.token == Token::Value {
            names = self.list(Self::result_group)?;
            self.expect("=")?;
        }
        let state = match self.token {
            Token::Word => self.custom_operation()?,
            Token::String => self.generic_operation()?,
            Token::Invalid | Token::End => return Err(self.expected("an op")),
            _ => return Err(self.error("expected an op")),
        };
        let location = self.trailing_location()?;
        let op = self.append(block, state, location)?;
        self.name_results(op, &names)
    }

    /// Puts an op that was read, or that a custom form implies, at the end of `block`.
    pub fn append(&mut self, block: Block, mut state: OpState, attr: Option<Attr>) -> Result<Op> {
        self.store_attributes(&mut state)?;
        let location = Location { span: state.span, attr };
        let op = self.build(state, location);
        self.ir.ops_mut(block).push(op);
        Ok(op)
    }

    /// `%name` or `%name:count`
    fn result_group(&mut self) -> Result<(Operand<'a>, u32)> {
        let name = self.value_name()?;
        match if self.eat(":") { self.integer()? } else { 1 } {
            0 => Err(Diagnostic::at(name.span, "a name must stand for at least one result")),
            count => Ok((name, count)),
        }
    }

    fn name_results(&mut self, op: Op, names: &[(Operand<'a>, u32)]) -> Result<()> {
        let mut results = self.ir.results(op);
        let named: u64 = names.iter().map(|name| u64::from(name.1)).sum();
        if named != 0 && named != results.len() as u64 {
            let (op, count) = (self.ir.op_name(op), results.len());
            let message = format!("the number of results of '{op}' is {count}, not {named}");
            return Err(Diagnostic::at(names[0].0.span, message));
        }
        for &(name, count) in names {
            let first = results.clone().next().expect("the results were counted");
            results.nth(count as usize - 1);
            self.define(name, first, count)?;
        }
        Ok(())
    }

    fn custom_operation(&mut self) -> Result<OpState> {
        let (span, name) = (self.span(), self.bump());
        let mut state = match name.contains('.') {
            true => OpState::new(name, span),
            false => OpState::new(&format!("{}.{name}", self.default_dialect), span),
        };
        let Some(parse) = syntax::parser(state.opcode, state.name()) else {
            return Err(unknown_custom_op(name, span));
        };
        let inner_dialect = syntax::default_dialect(state.opcode);
        let outer_dialect = std::mem::replace(&mut self.default_dialect, inner_dialect);
        parse(self, &mut state)?;
        self.default_dialect = outer_dialect;
        Ok(state)
    }

    /// `"name"(operands)[successors] <properties> (regions) {attributes} : type`
    fn generic_operation(&mut self) -> Result<OpState> {
        let (span, name) = (self.span(), self.name("an op")?);
        if name.is_empty() || name.contains('\0') {
            return Err(Diagnostic::at(span, "an op's name cannot be empty or hold a NUL"));
        }
        let mut state = OpState::new(&name, span);
        let operands = self.bracketed("()", Self::operand)?;
        if self.at("[") {
            state.successors.extend(self.enclosed("[", "]", |p| p.list(Self::successor))?);
        }
        let properties = self.at("<").then(|| self.enclosed("<", ">", Self::attr)).transpose()?;
        if self.at("(") {
            state.regions.extend(self.enclosed("(", ")", |p| p.list(|p| p.region(&[])))?);
        }
        self.attributes(&mut state)?;
        self.functional_type(&mut state, &operands)?;
        match (state.opcode, properties) {
            (Opcode::Unknown, _) | (_, None) => state.foreign_properties = properties,
            (_, Some(properties)) => self.store_properties(&mut state, properties)?,
        }
        Ok(state)
    }

    /// `: (operand types) -> result types`
    pub fn functional_type(&mut self, state: &mut OpState, operands: &[Operand<'a>]) -> Result<()> {
        self.expect(":")?;
        let (inputs, results) = self.signature()?;
        state.types.extend(results);
        self.bind_all(state, operands, &inputs)
    }

    /// `{attributes}`, or nothing.
    pub fn attributes(&mut self, state: &mut OpState) -> Result<()> {
        if self.at("{") {
            state.attributes = self.entries()?;
        }
        Ok(())
    }

    /// `attributes {attributes}`, or nothing.
    pub fn keyword_attributes(&mut self, state: &mut OpState) -> Result<()> {
        if self.eat("attributes") {
            state.attributes = self.entries()?;
        }
        Ok(())
    }

    /// As in MLIR, entries that are not among the op's properties are dropped.
    fn store_properties(&self, state: &mut OpState, dictionary: Attr) -> Result<()> {
        let AttrData::Dictionary(entries) = self.ir.attr_data(dictionary) else {
            return Err(Diagnostic::at(state.span, "this op's properties must be a dictionary"));
        };
        if properties::of(state.opcode).next().is_none() {
            return Err(Diagnostic::at(
                state.span,
                format!("'{}' has no properties", state.name()),
            ));
        }
        entries.iter().try_for_each(|(name, attr)| self.store(state, name, *attr).map(drop))
    }

    fn store_attributes(&self, state: &mut OpState) -> Result<()> {
        for (name, attr) in std::mem::take(&mut state.attributes) {
            if !self.store(state, &name, attr)? {
                state.attributes.push((name, attr));
            }
        }
        if state.opcode == Opcode::CondBr && state.first_successor_operands.is_none() {
            return Err(Diagnostic::at(state.span, "'cf.cond_br' needs 'operandSegmentSizes'"));
        }
        Ok(())
    }

    /// Stores `attr` if the op has a property of that name, and tells whether it has.
    pub fn store(&self, state: &mut OpState, name: &str, attr: Attr) -> Result<bool> {
        let Some((_, property)) = properties::of(state.opcode).find(|row| row.0 == name) else {
            return Ok(false);
        };
        property.store(&self.ir, state, name, attr).map(|()| true).ok_or_else(|| {
            Diagnostic::at(state.span, format!("'{}' has an invalid '{name}'", state.name()))
        })
    }

    fn build(&mut self, state: OpState, location: Location) -> Op {
        let op = self.ir.new_op(state.opcode, state.imm, &state.operands, &state.types);
        (self.ir[op].flags, self.ir[op].location) = (state.flags, location);
        self.names.splits.extend(state.first_successor_operands.map(|count| (op, count)));
        let OpState { name, regions, successors, properties, attributes, .. } = state;
        let is_plain = name.is_none() && regions.is_empty() && successors.is_empty();
        if !(is_plain && properties.is_empty() && attributes.is_empty()) {
            let properties = state.foreign_properties.or(self.ir.dictionary_attr(properties));
            let attributes = self.ir.dictionary_attr(attributes);
            *self.ir.details_mut(op) =
                Details { name, regions, successors, properties, attributes };
        }
        op
    }
}

fn unknown_custom_op(name: &str, span: Span) -> Diagnostic {
    let message = format!("estrin does not know the custom form of '{name}'");
    let known = Opcode::ALL.iter().filter(|it| it.dialect() != Dialect::Estrin).map(|it| it.name());
    let is_near = |known: &&str| {
        let short = known.split_once('.').map_or(*known, |(_, short)| short);
        short == name || name.len() < 64 && strsim::osa_distance(known, name) <= 1
    };
    let generic = "any op passes through in generic form: \
        `mlir-opt --mlir-print-op-generic | estrin opt ... | mlir-opt`";
    Diagnostic::at(span, message).with_help(match known.into_iter().find(is_near) {
        Some(near) => format!("did you mean '{near}'? Otherwise, {generic}"),
        None if name.starts_with("linalg.") => {
            format!("`mlir-opt --linalg-generalize-named-ops` rewrites it. Otherwise, {generic}")
        }
        None => generic.to_owned(),
    })
}
