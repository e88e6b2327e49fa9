//! Rules to Rust: a function for each, on the line where it was written, and one that dispatches.

use estrin_ir::Opcode;

use crate::parser::is_variable;
use crate::syntax::{Expr, Head, OpPattern, Pattern, Rule, Test};
use crate::{Generated, Source, ops};

pub fn files(name: &str, sources: &[Source], rules: &[Rule]) -> Vec<Generated> {
    let mut files = Vec::new();
    for (file, source) in sources.iter().enumerate() {
        let mut lines = vec![String::new(); source.text.lines().count()];
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.file == file) {
            lines[rule.line - 1] += &Body::default().function(index, rule);
        }
        let base = source.path.rsplit(['/', '\\']).next().unwrap_or_default();
        files.push(Generated { name: format!("{name}.{file}.{base}.rs"), text: lines.join("\n") });
    }
    let text = module(&files, sources, rules);
    files.push(Generated { name: format!("{name}.rs"), text });
    files
}

fn module(included: &[Generated], sources: &[Source], rules: &[Rule]) -> String {
    let includes: String =
        included.iter().map(|file| format!("include!({:?});\n", file.name)).collect();
    let places: String = rules
        .iter()
        .map(|rule| format!("({:?}, {}),", sources[rule.file].path, rule.line))
        .collect();
    let mut arms = String::new();
    for &opcode in Opcode::ALL {
        let attempts: String = (0..rules.len())
            .filter(|&index| rules[index].root.opcode == opcode)
            .map(|index| format!("if let r @ Some(_) = rule{index}(cx, op) {{ return r }} "))
            .collect();
        if !attempts.is_empty() {
            arms += &format!("ir::Opcode::{opcode:?} => {{ {attempts}}}\n");
        }
    }
    // A misspelt constant in a pattern would bind a variable and match everything.
    format!(
        "#[allow(unused, irrefutable_let_patterns, clippy::all)]
#[deny(non_snake_case)]
mod generated {{
use super::*;
use estrin_ir as ir;
{includes}
pub(super) const RULES: &[(&str, u32)] = &[{places}];
pub(super) fn apply_rules(cx: &mut Context, op: ir::Op) -> Option<Replacement> {{
match cx.ir()[op].opcode {{
{arms}_ => {{}}
}}
None
}}
}}
"
    )
}

/// One rule's function. Each step of the match opens a block, and all close after the result.
#[derive(Default)]
struct Body {
    code: String,
    open_blocks: usize,
    temporaries: usize,
    bound: Vec<String>,
    inner_ops: Vec<String>,
}

impl Body {
    fn function(mut self, index: usize, rule: &Rule) -> String {
        self.match_op(&rule.root, "op", "v");
        if !rule.guards.is_empty() {
            self.open(format!("if {}", rule.guards.join(" && ")));
        }
        self.code += &format!("cx.matched({index}, &[{}]); ", self.inner_ops.join(", "));
        let result = self.expr(&rule.result);
        // An op such as `If` may have no result, which matters only to a rule that mentions it.
        let mut words = self.code.split(|c: char| !c.is_alphanumeric() && c != '_');
        if result == "v" || words.any(|word| word == "v") {
            self.code.insert_str(0, "let v = cx.ir().results(op).next()?; ");
        }
        format!(
            "fn rule{index}(cx: &mut Context, op: ir::Op) -> Option<Replacement> \
             {{ {}return Some(({result}).into()) {} None }} ",
            self.code,
            "}".repeat(self.open_blocks)
        )
    }

    fn open(&mut self, head: String) {
        self.code += &format!("{head} {{ ");
        self.open_blocks += 1;
    }

    fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("_t{}", self.temporaries)
    }

    fn define(&mut self, rust: String) -> String {
        let name = self.temporary();
        self.code += &format!("let {name} = {rust}; ");
        name
    }

    fn bind(&mut self, name: &String, subject: &str) {
        if self.bound.contains(name) {
            self.open(format!("if {name} == {subject}"));
        } else {
            self.code += &format!("let {name} = {subject}; ");
            self.bound.push(name.clone());
        }
    }

    fn test(&mut self, test: Option<&Test>, subject: &str) {
        match test {
            None => {}
            Some(Test::Name(name)) => self.bind(name, subject),
            Some(Test::Rust(pattern)) => {
                self.open(format!("if let {pattern} = {subject}"));
                let words = pattern.split(|c: char| !c.is_alphanumeric() && c != '_');
                self.bound.extend(words.filter(|word| is_variable(word)).map(String::from));
            }
            Some(Test::Int(int @ ..0)) => self.open(format!("if {subject}.signed() == {int}")),
            Some(Test::Int(int)) => self.open(format!("if {subject}.bits == {int}")),
            Some(Test::Float(bits)) => {
                self.open(format!("if {subject}.to_f64().map(f64::to_bits) == Some({bits:#x})"));
            }
        }
    }

    fn match_operand(&mut self, pattern: &Pattern, value: &str) {
        if let Some(name) = &pattern.name {
            self.bind(name, value);
        }
        self.test(pattern.ty.as_ref(), &format!("cx.ir().ty({value})"));
        match &pattern.op {
            None => {}
            Some(inner) if inner.opcode == Opcode::Const => self.match_constant(inner, value),
            Some(inner) => {
                let (op, opcode) = (self.temporary(), inner.opcode);
                self.open(format!(
                    "if let Some({op}) = cx.definition({value}) \
                     && let ir::Opcode::{opcode:?} = cx.ir()[{op}].opcode"
                ));
                if ops::result_count(opcode) != Some(1) {
                    self.open(format!(
                        "if cx.ir().results({op}).nth({}) == Some({value})",
                        inner.result
                    ));
                }
                self.match_op(inner, &op, value);
                self.inner_ops.push(op);
            }
        }
    }

    fn match_constant(&mut self, pattern: &OpPattern, value: &str) {
        let constant = self.temporary();
        self.open(match pattern.attribute {
            Some(_) => format!("if let Some({constant}) = cx.ir().constant({value})"),
            None => format!(
                "if let Some({constant}) = cx.ir().defining_op({value}) \
                 && let ir::Opcode::Const = cx.ir()[{constant}].opcode"
            ),
        });
        self.test(pattern.ty.as_ref(), &format!("cx.ir().ty({value})"));
        self.test(pattern.attribute.as_ref(), &constant);
    }

    fn match_op(&mut self, pattern: &OpPattern, op: &str, value: &str) {
        if pattern.opcode == Opcode::Const {
            return self.match_constant(pattern, value);
        }
        self.test(pattern.ty.as_ref(), &format!("cx.ir().ty({value})"));
        let operands: Vec<_> = pattern.operands.iter().map(|_| self.temporary()).collect();
        let fields: String = operands.iter().map(|operand| format!("{operand}, ")).collect();
        let rest = if pattern.open { ".." } else { "" };
        self.open(format!("if let &[{fields}{rest}] = cx.ir().operands({op})"));
        let attribute = self.temporary();
        if let (Some(_), Some(variant)) =
            (&pattern.attribute, ops::attribute_variant(pattern.opcode))
        {
            self.open(format!("if let ir::Imm::{variant}({attribute}) = cx.ir()[{op}].imm"));
        }
        if let (true, [a, b, ..], p) = (pattern.commuted, &operands[..], &attribute) {
            self.open(match pattern.attribute {
                Some(_) => {
                    format!("for ({a}, {b}, {p}) in [({a}, {b}, {p}), ({b}, {a}, {p}.swapped())]")
                }
                None => format!("for ({a}, {b}) in [({a}, {b}), ({b}, {a})]"),
            });
        }
        self.test(pattern.attribute.as_ref(), &attribute);
        for (operand, value) in pattern.operands.iter().zip(&operands) {
            self.match_operand(operand, value);
        }
    }

    /// Emits the calls that `expr` makes, from left to right, and gives the name of its value.
    fn expr(&mut self, expr: &Expr) -> String {
        let call = match expr {
            Expr::Rust(rust) => rust.clone(),
            Expr::Helper { name, arguments } => {
                let arguments: Vec<_> =
                    arguments.iter().map(|argument| self.expr(argument)).collect();
                format!("cx.{name}({})", arguments.join(", "))
            }
            Expr::Op { head, ty, attribute, operands } => {
                let operands: String =
                    operands.iter().map(|operand| self.expr(operand) + ".into(), ").collect();
                let ty = ty.as_ref().map_or("None".into(), |ty| format!("Some({ty})"));
                let converted = |absent: &str| {
                    attribute.as_ref().map_or(absent.into(), |rust| format!("({rust}).into()"))
                };
                match head {
                    Head::Ir(Opcode::Const) => {
                        format!("cx.constant({ty}, {})", attribute.as_deref().unwrap_or_default())
                    }
                    Head::Ir(opcode) => format!(
                        "cx.build(ir::Opcode::{opcode:?}, {ty}, {}, &[{operands}])",
                        converted("ir::Imm::None")
                    ),
                    Head::Machine(name) => format!(
                        "cx.emit({name}, {ty}, {}, &[{operands}])",
                        converted("Default::default()")
                    ),
                }
            }
        };
        self.define(call)
    }
}
