//! The functions of an MLIR module: which one is meant, and what it is to a kernel.

use estrin_formula::DTypeExt;
use estrin_ir::{ArrayFunction, AttrData, Diagnostic, Location, Module, Op, Opcode, Type};
use estrin_passes::inline;
use estrin_tensor::{Element, Imported, Purpose, has_tensor_ops};

use super::{Argument, Program, Typed, no_array_holds};
use crate::pipeline::{change_flags, timed};
use crate::{DType, Error, Options, listed};

impl Program {
    pub(super) fn extract(
        &self,
        module: &Module,
        func: Op,
        purpose: Purpose,
        options: &Options,
    ) -> Result<Typed, Error> {
        let names = self.mlir_names(module, func);
        let mut typed = match self.import(module, func, purpose)? {
            Some(Imported { graph, inputs, outputs, uniform, .. }) => {
                let ArrayFunction { function, ops: array_ops, checks } = graph;
                let plain = Typed::plain(function, names, Some((inputs, outputs)));
                Typed { uniform, array_ops, checks, ..plain }
            }
            None => {
                let extracted = timed("inline", || inline::extract(module, func));
                let function = extracted.map_err(|error| self.error(error))?;
                let dtypes = |types: &[Type]| types.iter().map(|&ty| DType::from_ir(ty)).collect();
                let signature = &function.signature;
                let dtypes = Option::zip(dtypes(&signature.inputs), dtypes(&signature.outputs));
                Typed::plain(function, names, dtypes)
            }
        };
        change_flags(&mut typed.function, |flags| flags | options.fastmath.0);
        self.require_accuracy(&typed.function, options)?;
        let marked = inline::uniform_arguments(module, func);
        typed.uniform.iter_mut().zip(marked).for_each(|(uniform, is_marked)| *uniform |= is_marked);
        Ok(typed)
    }

    /// `None` for a function that has only elementwise ops of arith, math and complex.
    fn import(
        &self,
        module: &Module,
        func: Op,
        purpose: Purpose,
    ) -> Result<Option<Imported>, Error> {
        let import =
            || estrin_tensor::import(module, func, &self.mlir_names(module, func), purpose);
        let imported = has_tensor_ops(module, func).then(|| timed("import", import));
        imported.transpose().map_err(|error| self.error(error))
    }

    pub(super) fn require_elementwise_mlir(
        &self,
        module: &Module,
        func: Op,
        user: &str,
    ) -> Result<(), Error> {
        let obstacle = self.import(module, func, Purpose::Run)?.and_then(|it| it.obstacle);
        let Some((what, span)) = obstacle else { return Ok(()) };
        let message = format!("{user} takes elementwise functions, and this one has {what}");
        Err(self
            .error(Diagnostic::at(span, message).with_help("give it the elementwise part alone")))
    }

    pub(super) fn mlir_arguments(&self, module: &Module, func: Op) -> Result<Vec<Argument>, Error> {
        let ir = &module.ir;
        let types = ir.function_signature(func).map_or(&[][..], |(inputs, _)| inputs);
        let argument = |(name, &ty)| match Element::of(ir, ty).and_then(Element::dtype) {
            Some(dtype) => Ok(Argument { name, declared: Some(dtype) }),
            None => Err(no_array_holds(ir.element_type(ty))),
        };
        self.mlir_names(module, func).into_iter().zip(types).map(argument).collect()
    }

    /// The name of each argument, without its `%`.
    fn mlir_names(&self, module: &Module, func: Op) -> Vec<String> {
        let ir = &module.ir;
        let Some(&block) = ir.blocks(ir.regions(func)[0]).first() else { return Vec::new() };
        let is_name = |c: &char| c.is_ascii_alphanumeric() || "_$.-".contains(*c);
        let name = |(index, location): (usize, &Location)| {
            let written = self.source.text.get(location.span.start as usize..);
            match written.and_then(|text| text.strip_prefix('%')) {
                Some(text) => text.chars().take_while(is_name).collect(),
                None => format!("arg{index}"),
            }
        };
        ir.argument_locations(block).iter().enumerate().map(name).collect()
    }
}

/// That of a function or a module.
pub(super) fn name_of(module: &Module, op: Op) -> &str {
    module.ir.symbol_name(op).unwrap_or_default()
}

/// Each function with the module that it is in, outer ones first.
fn all_functions(module: &Module) -> impl Iterator<Item = (Op, Op)> {
    let within = |scope| module.members(scope, Opcode::Func).map(move |func| (scope, func));
    module.modules().into_iter().flat_map(within)
}

/// `name`, or `inner::name` in a nested module that has a name.
fn path_of(module: &Module, (scope, func): (Op, Op)) -> String {
    match name_of(module, scope) {
        inner if scope != module.top && !inner.is_empty() => {
            format!("{inner}::{}", name_of(module, func))
        }
        _ => name_of(module, func).to_owned(),
    }
}

/// By its path, or by its name if no other has that. The outermost module's hides any others.
pub(super) fn find_function(module: &Module, name: &str) -> Result<Op, Error> {
    let wanted = name.strip_prefix('@').unwrap_or(name).replace("::@", "::");
    let is_it = |&it: &(Op, Op)| name_of(module, it.1) == wanted || path_of(module, it) == wanted;
    let found: Vec<_> = all_functions(module).filter(is_it).collect();
    match found[..] {
        [(scope, func), ..] if scope == module.top || found.len() == 1 => Ok(func),
        [] => Err(super::no_function(name, all_functions(module).map(|it| path_of(module, it)))),
        _ => Err(choose(format!("several modules have a function `{name}`"), module, &found)),
    }
}

fn choose(message: String, module: &Module, functions: &[(Op, Op)]) -> Error {
    let paths = listed(functions.iter().map(|&it| path_of(module, it)));
    Error::new(message).with_help(format!("choose an entry from {paths}"))
}

/// Those of the outermost module or, if it has none, those of the modules in it.
fn public(module: &Module) -> Result<Vec<(Op, Op)>, Error> {
    let is_public = |&(_, func): &(Op, Op)| match module.ir.property(func, "sym_visibility") {
        Some(AttrData::String(visibility)) => **visibility == *b"public",
        _ => true,
    };
    let mut public: Vec<_> = all_functions(module).filter(is_public).collect();
    match public.first() {
        None => return Err(Error::new("the module has no public function")),
        Some(first) if first.0 == module.top => public.retain(|it| it.0 == module.top),
        Some(_) => {}
    }
    Ok(public)
}

/// What an object exports: the chosen function, or else every public one.
pub(super) fn exports(module: &Module, chosen: Option<Op>) -> Result<Vec<Op>, Error> {
    if let Some(func) = chosen {
        return Ok(vec![func]);
    }
    let (public, mut names) = (public(module)?, std::collections::HashSet::new());
    if let Some(twin) = public.iter().find(|it| !names.insert(name_of(module, it.1))) {
        let message = format!("several modules have a function `{}`", name_of(module, twin.1));
        return Err(choose(message, module, &public));
    }
    Ok(public.into_iter().map(|it| it.1).collect())
}

pub(super) fn entry_of(module: &Module, chosen: Option<Op>) -> Result<Op, Error> {
    match chosen.map_or_else(|| public(module), |func| Ok(vec![(module.top, func)]))?[..] {
        [(_, only)] => Ok(only),
        ref several => {
            Err(choose("the module has several public functions".into(), module, several))
        }
    }
}
