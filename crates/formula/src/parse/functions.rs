//! Several functions in one text: calls of earlier ones, and the constants that they share.
//!
//! A call copies the callee's nodes, so each graph stands by itself.

use estrin_ir::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Parsed, Parser};
use crate::graph::{check_size, wrong_count};
use crate::{Graph, Id};

/// What the text has defined before the function that is being read.
#[derive(Default)]
pub(super) struct Earlier<'t> {
    pub graphs: Vec<Graph>,
    by_name: FxHashMap<String, usize>,
    /// The temporaries that stand before a head: the index of that function, and their node in it.
    pub shared: FxHashMap<&'t str, (usize, Id)>,
    nodes: usize,
}

impl Earlier<'_> {
    /// The limit on a formula's terms holds for all its functions together.
    pub fn add(&mut self, graph: Graph) -> Parsed<()> {
        self.nodes += graph.nodes.len();
        self.by_name.insert(graph.name.clone(), self.graphs.len());
        self.graphs.push(graph);
        check_size(self.nodes)
    }

    pub fn shares(&self, name: &str) -> bool {
        self.shared.contains_key(name)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }
}

impl Parser<'_> {
    /// Reads the arguments of a call of the earlier function `index`, and gives its results.
    pub(super) fn call_earlier(&mut self, index: usize, span: Span) -> Parsed<Vec<Id>> {
        let arguments = self.arguments()?;
        let callee = &self.earlier.graphs[index];
        let (wanted, given) = (callee.parameters.len(), arguments.len());
        if wanted != given {
            return Err(Diagnostic::at(span, wrong_count(&callee.name, wanted, given)));
        }
        self.graph.include(callee, &arguments, span)
    }

    /// The value of `name`, if it is a temporary from before an earlier head.
    pub(super) fn shared_constant(&mut self, name: &str, span: Span) -> Parsed<Option<Id>> {
        let Some((&name, &(index, node))) = self.earlier.shared.get_key_value(name) else {
            return Ok(None);
        };
        // One of this function's own is in `names`, and so is never asked for.
        let owner = &self.earlier.graphs[index];
        let value = self.graph.include_constant(owner, node)?.ok_or_else(|| {
            Diagnostic::at(span, format!("`{name}` depends on the arguments of `{}`", owner.name))
                .with_help("make it a function, and call that")
        })?;
        self.names.insert(name, value);
        Ok(Some(value))
    }
}
