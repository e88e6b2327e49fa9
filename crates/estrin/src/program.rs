//! A formula or an MLIR module as it was read, and the typed functions that it gives.

mod mlir;

use std::fmt;
use std::sync::Arc;

use estrin_formula::{Binding, DTypeExt, Formula, Graph, Lowered, Typing, normalize_name};
use estrin_ir::{ArrayOp, Diagnostic, Function, Module, Op, Type};
use estrin_passes::expand::require_correct_rounding;
use estrin_tensor::Purpose;

use self::mlir::{entry_of, name_of};
use crate::error::Source;
use crate::kernel::with_ieee_mode;
use crate::pipeline::timed;
use crate::{Accuracy, DType, Error, Kernel, Options, counted, listed};

/// A formula, or the functions of an MLIR module.
#[derive(Clone)]
pub struct Program {
    pub(crate) source: Arc<Source>,
    pub(crate) body: Body,
}

#[derive(Clone)]
pub(crate) enum Body {
    Formula(Arc<Formula>),
    Mlir { module: Arc<Module>, entry: Option<Op> },
}

/// An argument of a program's function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Argument {
    /// In a formula it is NFKC-normalized, as Python's names are.
    pub name: String,
    /// The type that the text gives it.
    pub declared: Option<DType>,
}

/// The type of an argument. A weak one is as a Python number is in NumPy: it takes the type of
/// what it meets, so that an f32 array times a weak float is f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgumentType {
    /// This very type.
    Strong(DType),
    /// Passed as an `i64`. A run refuses a value that does not fit an integer type that it meets.
    WeakInteger,
    /// Passed as an `f64`.
    WeakFloat,
    /// Passed as two `f64`s.
    WeakComplex,
}

impl From<DType> for ArgumentType {
    fn from(dtype: DType) -> ArgumentType {
        ArgumentType::Strong(dtype)
    }
}

impl ArgumentType {
    fn binding(self) -> Binding {
        Binding::Input(match self {
            ArgumentType::Strong(dtype) => Typing::strong(dtype),
            ArgumentType::WeakInteger => Typing::weak(DType::I64),
            ArgumentType::WeakFloat => Typing::weak(DType::F64),
            ArgumentType::WeakComplex => Typing::weak(DType::C128),
        })
    }
}

/// One function of a program, for one set of argument types.
#[derive(Clone)]
pub(crate) struct Typed {
    pub function: Function,
    pub names: Vec<String>,
    /// `None` if one of an MLIR function's types is no array's.
    pub dtypes: Option<(Vec<DType>, Vec<DType>)>,
    pub narrowed: Vec<(usize, DType)>,
    /// By input: whether it is one value for the whole call.
    pub uniform: Vec<bool>,
    /// With the function, these two are an `ArrayFunction`. An elementwise function has neither.
    pub array_ops: Vec<ArrayOp>,
    pub checks: Vec<String>,
}

impl Typed {
    /// An elementwise function, none of whose inputs is weak or uniform.
    pub fn plain(
        function: Function,
        names: Vec<String>,
        dtypes: Option<(Vec<DType>, Vec<DType>)>,
    ) -> Typed {
        let uniform = vec![false; names.len()];
        let (narrowed, array_ops, checks) = Default::default();
        Typed { function, names, dtypes, narrowed, uniform, array_ops, checks }
    }
}

impl Program {
    /// Reads a formula, such as `gelu(x) = 0.5*x*(1+erf(x/sqrt(2)))`. Without a head, its function
    /// is `f` and its arguments are in the order of their names.
    pub fn from_formula(text: &str) -> Result<Program, Error> {
        Program::read_formula(Source::new(text, None), &|_| false)
    }

    /// As [`Program::from_formula`]. In a formula without a head, those of `variables` that name a
    /// constant, such as `e`, are arguments instead.
    pub fn from_formula_with(text: &str, variables: &[&str]) -> Result<Program, Error> {
        let is_bound = |name: &str| variables.iter().any(|it| normalize_name(it) == name);
        Program::read_formula(Source::new(text, None), &is_bound)
    }

    /// Reads an expression graph, the form in which a front end can give estrin a function with
    /// loops. The manual has the format.
    ///
    /// ```
    /// let twice = "estrin-graph 1\nname twice\nargument 0 any x\napply add 0 0\nreturn 1";
    /// assert_eq!(estrin::Program::from_graph(twice)?.name()?, "twice");
    /// # Ok::<(), estrin::Error>(())
    /// ```
    pub fn from_graph(text: &str) -> Result<Program, Error> {
        let graph = Graph::deserialize(text).map_err(Error::without_source)?;
        let body = Body::Formula(Arc::new(graph.into()));
        Ok(Program { source: Arc::default(), body })
    }

    /// The text that [`Program::from_graph`] reads. An MLIR program has none.
    pub fn to_graph(&self) -> Option<String> {
        self.formula().map(|formula| formula.graph.serialize())
    }

    /// Reads a module of `func.func` ops in the arith, math, complex and scf dialects, or on tensors
    /// in TensorFlow's, StableHLO, CHLO and linalg.
    pub fn from_mlir(text: &str) -> Result<Program, Error> {
        Program::read_mlir(Source::new(text, None))
    }

    /// Picks one function. A module with several public ones needs this before it can `compile`.
    /// Of a formula's functions, the last is taken unless this names another.
    /// One in a nested module may be named as `inner::name`.
    pub fn with_entry(self, name: &str) -> Result<Program, Error> {
        let body = match &self.body {
            Body::Formula(formula) => {
                let chosen = formula.choose(name);
                Body::Formula(Arc::new(
                    chosen.ok_or_else(|| no_function(name, formula.function_names()))?,
                ))
            }
            Body::Mlir { module, .. } => {
                let entry = Some(mlir::find_function(module, name)?);
                Body::Mlir { module: module.clone(), entry }
            }
        };
        Ok(Program { body, ..self })
    }

    /// The names of the function's arguments, in order.
    pub fn argument_names(&self) -> Result<Vec<String>, Error> {
        Ok(self.arguments()?.into_iter().map(|argument| argument.name).collect())
    }

    /// Compiles the function for this machine, with arguments of these `types`. Any that are left
    /// out have the type that the text gives them, or else f64.
    pub fn compile(&self, types: &[DType], options: &Options) -> Result<Kernel, Error> {
        self.compile_bound(&self.bindings(types, DType::F64)?, options)
    }

    /// As [`Program::compile`], with a type for every argument, of which some may be weak.
    /// Machine code is made only by a run, for the layout and the length that it has. This is the
    /// quickest way to a first result.
    pub fn compile_with(&self, types: &[ArgumentType], options: &Options) -> Result<Kernel, Error> {
        self.check_count(types.len(), |wanted| types.len() == wanted)?;
        let bindings: Vec<_> = types.iter().map(|it| it.binding()).collect();
        self.compile_on_demand(&bindings, options)
    }

    /// The function's name.
    pub fn name(&self) -> Result<&str, Error> {
        Ok(match &self.body {
            Body::Formula(formula) => &formula.graph.name,
            Body::Mlir { module, entry } => name_of(module, entry_of(module, *entry)?),
        })
    }

    /// The function's arguments, in order.
    pub fn arguments(&self) -> Result<Vec<Argument>, Error> {
        match &self.body {
            Body::Formula(formula) => {
                let parameters = formula.graph.parameters().iter();
                Ok(parameters
                    .map(|p| Argument { name: p.name.clone(), declared: p.declared })
                    .collect())
            }
            Body::Mlir { module, entry } => self.mlir_arguments(module, entry_of(module, *entry)?),
        }
    }

    /// How many results the function has.
    pub fn result_count(&self) -> Result<usize, Error> {
        Ok(match &self.body {
            Body::Formula(formula) => formula.graph.result_count(),
            Body::Mlir { module, entry } => {
                let signature = module.ir.function_signature(entry_of(module, *entry)?);
                signature.map_or(0, |(_, results)| results.len())
            }
        })
    }
}

impl Program {
    pub(crate) fn formula(&self) -> Option<&Formula> {
        match &self.body {
            Body::Formula(formula) => Some(formula),
            Body::Mlir { .. } => None,
        }
    }

    /// Refuses a function of whole arrays, for a `user` that takes only elementwise ones.
    pub(crate) fn require_elementwise(&self, user: &str) -> Result<(), Error> {
        match &self.body {
            Body::Formula(formula) => {
                formula.graph.require_elementwise(user).map_err(|error| self.error(error))
            }
            Body::Mlir { module, entry } => {
                self.require_elementwise_mlir(module, entry_of(module, *entry)?, user)
            }
        }
    }

    /// Refuses a function that cannot be had at the accuracy of `options`.
    fn require_accuracy(&self, function: &Function, options: &Options) -> Result<(), Error> {
        if options.accuracy != Accuracy::Correct {
            return Ok(());
        }
        if options.target.is_spirv() {
            return Err(Error::option("the accuracy `correct` is not available on SPIR-V")
                .with_help("choose a CPU target, or the accuracy `precise`"));
        }
        require_correct_rounding(function).map_err(|error| self.error(error))
    }

    fn check_count(&self, given: usize, fits: impl Fn(usize) -> bool) -> Result<(), Error> {
        let wanted = self.arguments()?.len();
        if fits(wanted) {
            return Ok(());
        }
        let (name, count) = (self.name()?, counted(wanted, "argument"));
        Err(Error::new(format!("`{name}` takes {count}, not {given}")))
    }

    /// `types`, and then each argument's declared type or else `default`.
    pub(crate) fn all_types(&self, types: &[DType], default: DType) -> Result<Vec<DType>, Error> {
        self.check_count(types.len(), |wanted| types.len() <= wanted)?;
        let rest = self.arguments()?.into_iter().skip(types.len());
        let rest = rest.map(|argument| argument.declared.unwrap_or(default));
        Ok(types.iter().copied().chain(rest).collect())
    }

    /// Binds each argument to an input of the type that [`Program::all_types`] gives it.
    pub(crate) fn bindings(&self, types: &[DType], default: DType) -> Result<Vec<Binding>, Error> {
        Ok(self.all_types(types, default)?.into_iter().map(Binding::from).collect())
    }

    pub(crate) fn compile_bound(
        &self,
        bindings: &[Binding],
        options: &Options,
    ) -> Result<Kernel, Error> {
        with_ieee_mode(|| Kernel::new(self.typed(bindings, options)?, options))
    }

    pub(crate) fn compile_on_demand(
        &self,
        bindings: &[Binding],
        options: &Options,
    ) -> Result<Kernel, Error> {
        with_ieee_mode(|| Kernel::without_code(self.typed(bindings, options)?, options))
    }

    pub(crate) fn read_formula(
        source: Arc<Source>,
        is_bound: &dyn Fn(&str) -> bool,
    ) -> Result<Program, Error> {
        let formula =
            timed("parse", || with_ieee_mode(|| estrin_formula::parse(&source.text, is_bound)));
        let body = Body::Formula(Arc::new(formula.map_err(|error| source.error(error))?));
        Ok(Program { source, body })
    }

    pub(crate) fn read_mlir(source: Arc<Source>) -> Result<Program, Error> {
        let module = timed("parse", || with_ieee_mode(|| estrin_mlir::parse(&source.text)));
        let module = Arc::new(module.map_err(|error| source.error(error))?);
        Ok(Program { source, body: Body::Mlir { module, entry: None } })
    }

    pub(crate) fn error(&self, diagnostic: Diagnostic) -> Error {
        self.source.error(diagnostic)
    }

    /// The function as it was written, with its calls inlined and the options' flags added.
    pub(crate) fn typed(&self, bindings: &[Binding], options: &Options) -> Result<Typed, Error> {
        self.typed_for(Purpose::Run, bindings, options)
    }

    fn typed_for(
        &self,
        purpose: Purpose,
        bindings: &[Binding],
        options: &Options,
    ) -> Result<Typed, Error> {
        match &self.body {
            Body::Formula(formula) => {
                let lower = || estrin_formula::lower(&formula.graph, bindings, options.fastmath.0);
                let Lowered { function, outputs, narrowed, array_ops, checks } =
                    timed("type", lower).map_err(|error| self.error(error))?;
                let (names, inputs, uniform) = (formula.graph.parameters().iter().zip(bindings))
                    .filter_map(|(it, binding)| {
                        Some((it.name.clone(), binding.input()?.dtype, it.is_uniform))
                    })
                    .collect();
                self.require_accuracy(&function, options)?;
                let dtypes = Some((inputs, outputs));
                Ok(Typed { function, names, dtypes, narrowed, uniform, array_ops, checks })
            }
            Body::Mlir { module, entry } => {
                let mut typed =
                    self.extract(module, entry_of(module, *entry)?, purpose, options)?;
                let inputs = typed.dtypes.iter_mut().flat_map(|dtypes| &mut dtypes.0);
                for ((input, binding), name) in inputs.zip(bindings).zip(&typed.names) {
                    // Integers are signless, so an unsigned array fits too.
                    let given = binding.input().map(|typing| typing.dtype);
                    let mismatch = || Error::new(format!("`{name}` must be {input}"));
                    *input = given.filter(|it| it.ir() == input.ir()).ok_or_else(mismatch)?;
                }
                Ok(typed)
            }
        }
    }

    /// What an object exports: the chosen function, or else every public one.
    pub(crate) fn exported(
        &self,
        types: &[DType],
        default: DType,
        prefix: &str,
        options: &Options,
    ) -> Result<Vec<Typed>, Error> {
        let mut functions = match &self.body {
            Body::Mlir { module, entry } if types.is_empty() => {
                let extract = |func| self.extract(module, func, Purpose::Export, options);
                mlir::exports(module, *entry)?.into_iter().map(extract).collect::<Result<_, _>>()?
            }
            _ => vec![self.typed_for(Purpose::Export, &self.bindings(types, default)?, options)?],
        };
        if let Some(formula) = self.formula().filter(|_| types.is_empty()) {
            let typed = |graph: &Graph| {
                let body = Body::Formula(Arc::new(graph.clone().into()));
                Program { source: self.source.clone(), body }.exported(&[], default, "", options)
            };
            let others = formula.other_exports().map(typed).collect::<Result<Vec<_>, _>>()?;
            functions.splice(..0, others.into_iter().flatten());
        }
        functions.iter_mut().for_each(|typed| typed.function.name.insert_str(0, prefix));
        Ok(functions)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Program").field("text", &self.source.text).finish_non_exhaustive()
    }
}

pub(crate) fn no_array_holds(ty: Type) -> Error {
    Error::new(format!("no array has elements of type {ty}"))
        .with_help(format!("the types are {}", listed(DType::all())))
}

fn no_function(name: &str, known: impl IntoIterator<Item = impl fmt::Display>) -> Error {
    Error::new(format!("there is no function `{name}`"))
        .with_help(format!("the functions are: {}", listed(known)))
}
