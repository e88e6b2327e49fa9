//! A function before it has types, and all that can be made from it.

use estrin::check::{Range, Request};
use estrin::{Accuracy, DType, Format, Options};
use estrin_formula::{Binding, Graph, Typing};
use pyo3::prelude::*;

use crate::graph::{dtype_named, graph_error, literal};
use crate::ufunc::Loop;
use crate::{CompileError, compile_error, compiling, threads};

#[pyclass(frozen, module = "estrin._native")]
pub struct Program(pub estrin::Program);

/// The accuracy, the fastmath flags, and whether results are reproducible.
type Settings = (String, String, bool);

fn options((accuracy, fastmath, reproducible): Settings) -> PyResult<Options> {
    let mut options = Options::default();
    options.accuracy = accuracy.parse::<Accuracy>().map_err(compile_error)?;
    options.fastmath = fastmath.parse().map_err(compile_error)?;
    options.reproducible = reproducible;
    options.threads = threads();
    Ok(options)
}

/// NumPy's name of a type, Python's name of a weak one, or a number to compile in.
fn binding(item: &Bound<PyAny>) -> PyResult<Binding> {
    let Ok(name) = item.extract::<String>() else { return literal(item).map(Binding::Constant) };
    Ok(Binding::Input(match name.as_str() {
        "int" => Typing::weak(DType::I64),
        "float" => Typing::weak(DType::F64),
        "complex" => Typing::weak(DType::C128),
        name => Typing::strong(dtype_named(name)?),
    }))
}

fn dtypes(names: &[String]) -> PyResult<Vec<DType>> {
    names.iter().map(|name| dtype_named(name)).collect()
}

impl Program {
    pub fn graph(&self) -> PyResult<&Graph> {
        let formula = self.0.formula().map(|formula| &formula.graph);
        formula.ok_or_else(|| CompileError::new_err("an MLIR function has no expression graph"))
    }
}

#[pymethods]
impl Program {
    /// `bound` are the names that hide constants.
    #[staticmethod]
    fn from_formula(py: Python, text: &str, bound: Vec<String>) -> PyResult<Program> {
        let is_bound = |name: &str| bound.iter().any(|other| other == name);
        compiling(py, || estrin::Program::from_formula_in(text, &is_bound)).map(Program)
    }

    #[staticmethod]
    fn from_mlir(py: Python, text: &str, entry: Option<&str>) -> PyResult<Program> {
        let read = || {
            entry
                .into_iter()
                .try_fold(estrin::Program::from_mlir(text)?, estrin::Program::with_entry)
        };
        compiling(py, read).map(Program)
    }

    #[staticmethod]
    fn deserialize(text: &str) -> PyResult<Program> {
        Ok(Program(estrin::Program::from_graph(Graph::deserialize(text).map_err(graph_error)?)))
    }

    #[staticmethod]
    fn validate(settings: Settings) -> PyResult<()> {
        options(settings).map(drop)
    }

    fn serialize(&self) -> PyResult<String> {
        Ok(self.graph()?.serialize())
    }

    fn name(&self) -> PyResult<&str> {
        self.0.name().map_err(compile_error)
    }

    /// The name of each, and its type if the text gives one.
    fn arguments(&self) -> PyResult<Vec<(String, Option<&'static str>)>> {
        let arguments = self.0.arguments().map_err(compile_error)?.into_iter();
        Ok(arguments.map(|it| (it.name, it.declared.map(DType::numpy_name))).collect())
    }

    fn result_count(&self) -> PyResult<usize> {
        self.0.result_count().map_err(compile_error)
    }

    fn compile(
        &self,
        py: Python,
        name: &str,
        bindings: Vec<Bound<PyAny>>,
        settings: Settings,
    ) -> PyResult<Loop> {
        let bindings = bindings.iter().map(binding).collect::<PyResult<Vec<_>>>()?;
        let options = options(settings)?;
        Loop::new(py, name, compiling(py, || self.0.compile_bound(&bindings, &options))?)
    }

    /// Gives the worst error in ULPs, and the report's text.
    fn check(
        &self,
        py: Python,
        types: Vec<String>,
        ranges: Vec<(String, (f64, f64))>,
        settings: Settings,
    ) -> PyResult<(f64, String)> {
        let (types, options) = (dtypes(&types)?, options(settings)?);
        let ranges = ranges.into_iter().map(|(name, (low, high))| Range { name, low, high });
        let request = Request { ranges: ranges.collect(), ..Request::default() };
        compiling(py, || {
            let report = self.0.check(&self.0.bindings(&types, DType::F64)?, &options, &request)?;
            Ok((report.ulps(), report.to_string()))
        })
    }

    fn mlir(&self, py: Python, types: Vec<String>, settings: Settings) -> PyResult<String> {
        let (types, options) = (dtypes(&types)?, options(settings)?);
        let text = compiling(py, || self.0.emit(Format::Mlir, &types, "", &options))?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    fn assembly(&self, py: Python, types: Vec<String>, settings: Settings) -> PyResult<String> {
        let (types, options) = (dtypes(&types)?, options(settings)?);
        let text = compiling(py, || self.0.emit(Format::Assembly, &types, "estrin_", &options))?;
        Ok(String::from_utf8_lossy(&text).into())
    }
}
