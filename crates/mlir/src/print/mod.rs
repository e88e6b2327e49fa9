//! MLIR text from a module, byte for byte as `mlir-opt` would print it.

mod aliases;
mod attrs;
mod dense;
mod names;
mod ops;
mod resources;
mod types;

use std::fmt::{Display, Write};

use estrin_ir::{Attr, AttrData, Function, Imm, Ir, Metadata, Module, Op, Opcode, Type};
use rustc_hash::FxHashMap;

use self::aliases::Aliases;
use self::names::Names;
pub use self::ops::RegionStyle;

/// How to print. The default is what `mlir-opt` prints without flags.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Every op in generic form.
    pub generic: bool,
    /// With each op's `loc(...)`. See [`locate`](crate::locate()).
    pub locations: bool,
}

pub fn print(module: &Module, options: PrintOptions) -> String {
    let mut printer = Printer::new(&module.ir, options);
    printer.file(module.top, &module.metadata);
    printer.out
}

/// The module's op alone, with no resources, and with no aliases but those that opaque text mentions.
///
/// `None` past `limit` bytes: written in full, a chain of locations can double with each link.
pub fn print_in_local_scope(
    module: &Module,
    options: PrintOptions,
    limit: usize,
) -> Option<String> {
    let mut printer = Printer { stop_at: limit, ..Printer::new(&module.ir, options) };
    printer.begin(module.top, &module.metadata);
    printer.aliases = Aliases::default();
    printer.operation(module.top);
    Some(printer.out).filter(|out| out.len() <= limit)
}

/// A module that holds these functions.
pub fn print_functions(functions: &[Function]) -> String {
    let mut out = "module {\n".to_owned();
    for function in functions {
        let (ir, op) = as_op(function);
        let mut printer = Printer { out, indent: 2, ..Printer::new(&ir, PrintOptions::default()) };
        printer.names = Names::new(&ir, op, false);
        printer.operation(op);
        out = printer.out;
    }
    out + "}\n"
}

fn as_op(function: &Function) -> (Ir, Op) {
    let mut ir = function.ir.clone();
    let [inputs, results] = [function.arguments(), function.returned()]
        .map(|values| values.iter().map(|&value| ir.ty(value)).collect::<Vec<_>>());
    let ty = ir.function_type(&inputs, &results);
    let ty = ir.intern_attr(AttrData::Type(ty));
    let name = ir.string_attr(&function.name);
    let op = ir.new_op(Opcode::Func, Imm::None, &[], &[]);
    let mut properties = vec![("function_type", ty), ("sym_name", name)];
    if function.signature.has_uniform() {
        let unit = ir.intern_attr(AttrData::Unit);
        let of_argument = |slot| {
            let entries =
                function.signature.is_uniform(slot).then(|| ("estrin.uniform".into(), unit));
            ir.intern_attr(AttrData::Dictionary(entries.into_iter().collect()))
        };
        let all = (0..inputs.len()).map(of_argument).collect();
        properties.push(("arg_attrs", ir.intern_attr(AttrData::Array(all))));
    }
    ir.details_mut(op).properties = ir.dictionary_attr(properties);
    ir.details_mut(op).regions.push(function.region);
    (ir, op)
}

/// A type as MLIR spells it, for a message. A very long one is cut short.
pub fn type_text(ir: &Ir, ty: Type) -> String {
    const LONGEST: usize = 200;
    let mut printer = Printer { stop_at: LONGEST, ..Printer::new(ir, PrintOptions::default()) };
    let text = &printer.ty(ty).out;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => printer.out,
    }
}

pub struct Printer<'a> {
    pub ir: &'a Ir,
    pub out: String,
    options: PrintOptions,
    indent: usize,
    /// The length of `out` after which types and attributes are left out.
    stop_at: usize,
    /// The dialect that is left out of op names.
    default_dialect: &'static str,
    names: Names,
    aliases: Aliases,
    /// The number of each distinct attribute so far, or `None` if they keep those that they had.
    distinct: Option<FxHashMap<Attr, usize>>,
    /// Each resource that was mentioned, with its place in that order.
    resources: FxHashMap<&'a str, usize>,
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Ir, options: PrintOptions) -> Self {
        Printer {
            ir,
            out: String::new(),
            options,
            indent: 0,
            stop_at: usize::MAX,
            default_dialect: "builtin",
            names: Names::default(),
            aliases: Aliases::default(),
            distinct: None,
            resources: FxHashMap::default(),
        }
    }

    fn begin(&mut self, top: Op, metadata: &'a Metadata) {
        self.names = Names::new(self.ir, top, self.options.generic);
        self.distinct = (!metadata.is_pinned).then(FxHashMap::default);
        self.define_kept_aliases(&metadata.aliases);
    }

    fn file(&mut self, top: Op, metadata: &'a Metadata) {
        self.begin(top, metadata);
        // Most modules need no aliases, and for them the pass that looks for any is the only one.
        let (start, distinct, resources) =
            (self.out.len(), self.distinct.clone(), self.resources.clone());
        self.aliases.start_collecting();
        self.operation(top);
        if self.aliases.assign_names(&metadata.aliases) {
            self.out.truncate(start);
            (self.distinct, self.resources) = (distinct, resources);
            self.define_aliases(false);
            self.operation(top);
            self.define_aliases(true);
        }
        self.resource_section(metadata);
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    #[inline]
    pub fn text_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.text(text) } else { self }
    }

    pub fn display(&mut self, value: impl Display) -> &mut Self {
        _ = write!(self.out, "{value}");
        self
    }

    /// Items with commas between them.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            print(self.text_if(index > 0, ", "), item);
        }
        self
    }

    /// Anything but printable ASCII is escaped.
    pub fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.push('"');
        for &byte in bytes {
            match byte {
                b'\\' => self.out.push_str("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte.into()),
                _ => _ = write!(self.out, "\\{byte:02X}"),
            }
        }
        self.text("\"")
    }

    /// A word, or a string if it is not one.
    pub fn name(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        match str::from_utf8(name.as_ref()) {
            Ok(word) if crate::lexer::is_word(word.as_bytes()) => self.text(word),
            _ => self.string(name.as_ref()),
        }
    }
}
