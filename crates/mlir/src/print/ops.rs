//! Ops in generic form, their attribute dictionaries, and regions.

use estrin_ir::{AttrData, Block, Imm, Op, Region, deeper};

use super::Printer;
use super::aliases::Item;
use crate::properties::{self, Spelling};
use crate::syntax;

/// What an op's custom syntax leaves out of a region.
#[derive(Clone, Copy, PartialEq)]
pub enum RegionStyle {
    /// Nothing, so that even an empty entry block has a label.
    Generic,
    /// The label of an entry block that has no arguments.
    Plain,
    /// The arguments of the entry block, which the op has named.
    NamedArguments,
    /// Those, and a terminator that has no operands.
    ImplicitTerminator,
}

type Entries<'n> = Vec<(&'n str, Spelling)>;

impl<'a> Printer<'a> {
    /// An op on lines of its own.
    pub(super) fn operation(&mut self, op: Op) {
        let (data, name) = (&self.ir[op], self.ir.op_name(op));
        if let Some(location) = data.location.attr.filter(|_| self.options.locations) {
            self.aliases.visit(self.ir, Item::Attr(location), true);
        }
        self.indentation().result_names(op);
        let dialect = syntax::default_dialect(data.opcode);
        let outer_dialect = std::mem::replace(&mut self.default_dialect, dialect);
        let is_generic = self.options.generic || syntax::is_misshapen(self.ir, op);
        match syntax::of(data.opcode, name).filter(|_| !is_generic) {
            Some(syntax) => {
                let short =
                    name.strip_prefix(outer_dialect).and_then(|rest| rest.strip_prefix('.'));
                (syntax.print)(self.text(short.unwrap_or(name)), op);
            }
            None => self.generic_operation(op),
        }
        self.default_dialect = outer_dialect;
        self.op_location(data.location.attr).text("\n");
    }

    fn indentation(&mut self) -> &mut Self {
        const SPACES: &str = "                                ";
        (0..self.indent / SPACES.len()).for_each(|_| self.out.push_str(SPACES));
        self.text(&SPACES[..self.indent % SPACES.len()])
    }

    fn generic_operation(&mut self, op: Op) {
        let ir = self.ir;
        self.string(ir.op_name(op).as_bytes()).text("(").values(ir.operands(op)).text(")");
        if !ir.successors(op).is_empty() {
            self.text("[").list(ir.successors(op).iter().copied(), Self::block_name).text("]");
        }
        self.unnoted(|p| p.generic_properties(op));
        if !ir.regions(op).is_empty() {
            let regions = ir.regions(op).iter();
            self.text(" (").list(regions, |p, &r| p.region(r, RegionStyle::Generic)).text(")");
        }
        self.unnoted(|p| _ = p.attributes(op));
        self.functional_type(op);
        // Aliases are numbered as if the attributes came last.
        let attrs =
            ir[op].details.iter().flat_map(|details| [details.properties, details.attributes]);
        for dictionary in attrs.flatten() {
            self.aliases.visit(ir, Item::Attr(dictionary), false);
        }
        if let Imm::Attr(attr) = ir[op].imm {
            self.aliases.visit(ir, Item::Attr(attr), false);
        }
    }

    fn generic_properties(&mut self, op: Op) {
        let data = &self.ir[op];
        let mut entries = self.properties(op, |_| true);
        if self.ir.op_name(op).starts_with("estrin.") && data.imm != Imm::None {
            entries.push(("immediate", Spelling::Text(format!("\"{:?}\"", data.imm))));
        }
        entries.sort_by_key(|entry| entry.0);
        if !entries.is_empty() {
            self.text(" <").dictionary(entries).text(">");
        } else if let Some(properties) =
            data.details.as_ref().and_then(|details| details.properties)
        {
            self.text(" <").attr(properties).text(">");
        }
    }

    fn properties(&self, op: Op, wanted: impl Fn(&str) -> bool) -> Entries<'a> {
        let rows = properties::of(self.ir[op].opcode).filter(|row| wanted(row.0));
        rows.filter_map(|(name, property)| Some((name, property.spell(self.ir, op, name)?)))
            .collect()
    }

    /// ` : (operand types) -> result types`
    pub fn functional_type(&mut self, op: Op) -> &mut Self {
        let ir = self.ir;
        let inputs = ir.operands(op).iter().map(|&operand| ir.ty(operand));
        self.text(" : ").signature(inputs, ir.results(op).map(|result| ir.ty(result)))
    }

    /// ` %a, %b : i32, f32` after `prefix`, or nothing.
    pub fn typed_values(&mut self, prefix: &str, values: &[estrin_ir::Value]) -> &mut Self {
        if values.is_empty() {
            return self;
        }
        self.text(prefix).values(values).text(" : ").types_of(values.iter().copied())
    }

    /// ` {attributes}`, or nothing.
    #[inline]
    pub fn attributes(&mut self, op: Op) -> &mut Self {
        if self.ir[op].details.is_none() { self } else { self.attributes_with(op, " ", &[]) }
    }

    /// `{attributes}` after `prefix`, or nothing. The properties that are `shown` go among them.
    pub fn attributes_with(&mut self, op: Op, prefix: &str, shown: &[&str]) -> &mut Self {
        let attributes = self.ir[op].details.as_ref().and_then(|details| details.attributes);
        let mut entries = self.properties(op, |name| shown.contains(&name));
        let own = self.ir.attr_entries(attributes).iter();
        entries.extend(own.map(|(name, attr)| (&**name, Spelling::Attr(*attr))));
        entries.sort_by_key(|entry| entry.0);
        if entries.is_empty() { self } else { self.text(prefix).dictionary(entries) }
    }

    /// The string that is the op's property `name`.
    pub fn string_property(&self, op: Op, name: &str) -> Option<&'a [u8]> {
        match self.ir.property(op, name)? {
            AttrData::String(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn region(&mut self, region: Region, style: RegionStyle) -> &mut Self {
        let (ir, blocks) = (self.ir, self.ir.blocks(region));
        let predecessors = self.predecessors(blocks);
        self.text("{\n");
        for (index, &block) in blocks.iter().enumerate() {
            let mut ops = ir.ops(block);
            let has_label = match style {
                RegionStyle::Generic => !ir.arguments(block).is_empty() || ops.is_empty(),
                RegionStyle::Plain => !ir.arguments(block).is_empty(),
                _ => false,
            };
            if index > 0 {
                self.label(block).predecessor_comment(&predecessors[index]).text("\n");
            } else if has_label {
                self.label(block).text("\n");
            }
            if style == RegionStyle::ImplicitTerminator && ir.yielded(block).is_empty() {
                ops = &ops[..ops.len().saturating_sub(1)];
            }
            self.indent += 2;
            deeper(|| ops.iter().for_each(|&op| self.operation(op)));
            self.indent -= 2;
        }
        self.indentation().text("}")
    }

    /// For each of a region's blocks, the blocks that branch to it, once for each branch.
    fn predecessors(&self, blocks: &[Block]) -> Vec<Vec<Block>> {
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for &block in blocks {
            for &successor in self.ir.block_successors(block) {
                predecessors[self.names.block_number(successor) as usize].push(block);
            }
        }
        predecessors
    }

    fn label(&mut self, block: Block) -> &mut Self {
        let has_arguments = !self.ir.arguments(block).is_empty();
        self.indentation().block_name(block).text_if(has_arguments, "(");
        self.block_arguments(block).text_if(has_arguments, ")").text(":")
    }

    /// `%a: type, %b: type`
    pub fn block_arguments(&mut self, block: Block) -> &mut Self {
        let located = self.ir.arguments(block).iter().zip(self.ir.argument_locations(block));
        self.list(located, |p, (&argument, location)| {
            p.value(argument).text(": ").type_of(argument).argument_location(location.attr)
        })
    }

    /// Goes on with the op on a new line, one level further in.
    pub fn indented_line(&mut self, print: impl FnOnce(&mut Self)) {
        self.indent += 2;
        print(self.text("\n").indentation());
        self.indent -= 2;
    }

    fn predecessor_comment(&mut self, predecessors: &[Block]) -> &mut Self {
        match predecessors.len() {
            0 => self.text("  // no predecessors"),
            1 => self.text("  // pred: "),
            count => self.text("  // ").display(count).text(" preds: "),
        };
        self.list(predecessors.iter().copied(), Self::block_name)
    }
}
