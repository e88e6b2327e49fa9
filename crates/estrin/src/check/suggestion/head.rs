//! What a suggestion needs before it to take the same arguments as the original.

use crate::check::axis::Axis;
use crate::{Program, listed};

pub(super) struct Head {
    /// Of the arguments. One that a formula cannot write, such as MLIR's `%0`, has another.
    pub names: Vec<String>,
    text: String,
    /// Whether the original does without one.
    is_optional: bool,
}

impl Head {
    pub fn new(program: &Program, name: &str, axes: &[Axis]) -> Head {
        let name_of = |(place, axis): (usize, &Axis)| {
            let mut candidates = (0..).map(|count| format!("arg{place}{}", "_".repeat(count)));
            let spare = || candidates.find(|it| axes.iter().all(|axis| axis.name != *it));
            Some(axis.name.clone())
                .filter(|it| is_name(it))
                .or_else(spare)
                .expect("some name is free")
        };
        let names: Vec<String> = axes.iter().enumerate().map(name_of).collect();
        let parameter = |(place, name): (usize, &String)| {
            let written = program.formula().map(|formula| &formula.graph.parameters()[place]);
            let dtype = written.map_or(Some(axes[place].dtype), |it| it.declared);
            match (written.is_some_and(|it| it.is_uniform), dtype) {
                (true, Some(dtype)) => format!("{name}: uniform {dtype}"),
                (true, None) => format!("{name}: uniform"),
                (false, Some(dtype)) => format!("{name}: {dtype}"),
                (false, None) => name.clone(),
            }
        };
        let name = if is_name(name) { name } else { "f" };
        let text = format!("{name}({}) = ", listed(names.iter().enumerate().map(parameter)));
        Head { names, text, is_optional: program.formula().is_some_and(|it| !it.has_head) }
    }

    /// The text of a whole formula.
    pub fn before(&self, body: &str) -> String {
        let is_needless = self.is_optional && arguments_of(body).is_some_and(|it| it == self.names);
        if is_needless { body.into() } else { format!("{}{body}", self.text) }
    }
}

fn arguments_of(formula: &str) -> Option<Vec<String>> {
    Program::from_formula(formula).ok()?.argument_names().ok()
}

fn is_name(text: &str) -> bool {
    arguments_of(&format!("f({text}) = 2 * {text}")).is_some_and(|names| names == [text])
}
