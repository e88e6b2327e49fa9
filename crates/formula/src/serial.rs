//! A graph as text, for pickles and other front ends: a version, the name, a line for each node, and the results.
//!
//! ```text
//! estrin-graph 1
//! name double
//! argument 0 any x
//! int 2
//! apply multiply 0 1
//! return 2
//! ```
//!
//! Format 2 adds the lines `uniform` and `array`, and format 3 derivatives. The manual describes every line.

use std::fmt::Write;

use estrin_ir::{Diagnostic, Span};

use crate::array::{ArrayBuiltin, Setting};
use crate::{ArrayCall, Builtin, DType, Graph, Id, Literal, Node};

/// Every later release reads what this version and the earlier ones wrote.
const VERSION: u32 = 3;

impl Graph {
    pub fn serialize(&self) -> String {
        // The earliest format that can hold it, so that earlier releases read all that they can run.
        let has_shapes = self.has_array_calls() || self.parameters.iter().any(|it| it.is_uniform);
        let version = if self.variables().is_empty() { 1 + u32::from(has_shapes) } else { VERSION };
        let mut text = format!("estrin-graph {version}\nname {}\n", self.name.replace('\n', " "));
        let mut line = |head: &str, ids: &[Id]| {
            text += head;
            ids.iter().for_each(|id| _ = write!(text, " {id}"));
            text.push('\n');
        };
        for (id, (node, _)) in self.nodes.iter().enumerate() {
            line(&self.head(id, node), node.operands());
        }
        line("return", &self.results);
        text
    }

    fn head(&self, id: Id, node: &Node) -> String {
        match node {
            Node::Argument => {
                let position = self.parameters.iter().take_while(|other| other.node != id).count();
                let parameter = &self.parameters[position];
                let declared = parameter.declared.map_or("any", DType::name);
                let kind = if parameter.is_uniform { "uniform" } else { "argument" };
                format!("{kind} {position} {declared} {}", parameter.name)
            }
            Node::Literal(Literal::Bool(truth)) => format!("bool {truth}"),
            Node::Literal(Literal::Int(integer)) => format!("int {integer}"),
            Node::Literal(Literal::Float(real)) => format!("float {:x}", real.to_bits()),
            Node::Literal(Literal::Complex(real, imaginary)) => {
                format!("complex {:x} {:x}", real.to_bits(), imaginary.to_bits())
            }
            Node::Apply(builtin, _) => format!("apply {}", builtin.name()),
            Node::Array(call, _) => {
                let settings = call.settings.iter().map(|(key, value)| format!(" {key}={value}"));
                format!("array {}{}", call.builtin.name(), settings.collect::<String>())
            }
            Node::Cast(dtype, _) => format!("cast {dtype}"),
            Node::Diff(_) => "diff".into(),
            Node::Strong(_) => "strong".into(),
            Node::SingleOrDouble(_) => "single-or-double".into(),
            Node::Variable(_) => "variable".into(),
            Node::Loop(_) => "loop".into(),
            Node::While(_) => "while".into(),
            Node::Repeat(_) => "repeat".into(),
        }
    }

    pub fn deserialize(text: &str) -> Result<Graph, Diagnostic> {
        let mut lines = text.lines();
        let version = lines.next().and_then(|line| line.strip_prefix("estrin-graph "));
        let version: u32 = version.and_then(|number| number.parse().ok()).ok_or_else(damaged)?;
        if version > VERSION {
            let message = format!("this kernel was stored in format {version}, by a later estrin");
            return Err(Diagnostic::new(message).with_help("upgrade estrin"));
        }
        read_graph(lines)
    }
}

fn damaged() -> Diagnostic {
    Diagnostic::new("this stored kernel is damaged")
}

fn read_graph<'t>(mut lines: impl Iterator<Item = &'t str>) -> Result<Graph, Diagnostic> {
    let name = lines.next().and_then(|line| line.strip_prefix("name "));
    let mut graph = Graph::new(name.ok_or_else(damaged)?);
    let mut positions = Vec::new();
    for line in lines {
        match line.split(' ').collect::<Vec<_>>()[..] {
            [kind @ ("argument" | "uniform"), position, declared, name] => {
                positions.push(position.parse::<usize>().map_err(|_| damaged())?);
                let declared = match declared {
                    "any" => None,
                    dtype => Some(DType::from_name(dtype).ok_or_else(damaged)?),
                };
                graph.parameter(name, declared, kind == "uniform", Span::default());
            }
            ["return", ref results @ ..] => {
                graph.finish(ids(results).ok_or_else(damaged)?)?;
                let mut placed: Vec<_> = positions.iter().zip(graph.parameters.drain(..)).collect();
                placed.sort_by_key(|pair| pair.0);
                graph.parameters.extend(placed.into_iter().map(|pair| pair.1));
                return Ok(graph);
            }
            ref words => _ = graph.push(read_node(words).ok_or_else(damaged)?, Span::default())?,
        }
    }
    Err(damaged())
}

fn read_node(words: &[&str]) -> Option<Node> {
    let float = |bits| u64::from_str_radix(bits, 16).ok().map(f64::from_bits);
    Some(match *words {
        ["bool", truth] => Node::Literal(Literal::Bool(truth.parse().ok()?)),
        ["int", integer] => Node::Literal(Literal::Int(integer.parse().ok()?)),
        ["float", real] => Node::Literal(Literal::Float(float(real)?)),
        ["complex", real, imaginary] => {
            Node::Literal(Literal::Complex(float(real)?, float(imaginary)?))
        }
        ["apply", name, ref operands @ ..] => {
            Node::Apply(Builtin::from_name(name)?, ids(operands)?.into())
        }
        ["array", name, ref rest @ ..] => {
            let builtin = ArrayBuiltin::from_name(name)?;
            let pairs = rest.iter().map_while(|word| word.split_once('='));
            let read = |(key, value)| Some((builtin.parameter(key)?.0, Setting::parse(value)?));
            let settings: Vec<_> = pairs.map(read).collect::<Option<_>>()?;
            let operands = ids(&rest[settings.len()..])?;
            Node::Array(Box::new(ArrayCall { builtin, settings }), operands)
        }
        ["cast", dtype, id] => Node::Cast(DType::from_name(dtype)?, id.parse().ok()?),
        ["diff", y, x] => Node::Diff([y.parse().ok()?, x.parse().ok()?]),
        ["strong", ref operands @ ..] => Node::Strong(ids(operands)?),
        ["single-or-double", id] => Node::SingleOrDouble(id.parse().ok()?),
        ["variable", id] => Node::Variable(id.parse().ok()?),
        ["loop", ref variables @ ..] => Node::Loop(ids(variables)?),
        ["while", id] => Node::While(id.parse().ok()?),
        ["repeat", ref next @ ..] => Node::Repeat(ids(next)?),
        _ => return None,
    })
}

fn ids(words: &[&str]) -> Option<Vec<Id>> {
    words.iter().map(|word| word.parse().ok()).collect()
}
