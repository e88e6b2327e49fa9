//! A function before it has types, and all that can be made from it.

use std::sync::Arc;

use estrin::check::{Range, Request};
use estrin::{Accuracy, ArgumentType, DType, Format, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::loops::Loop;
use crate::{compiling, exception, threads};

#[pyclass(frozen, module = "estrin._native")]
pub struct Program(estrin::Program);

/// The accuracy, the fastmath flags, and whether results are reproducible.
type Settings = (String, String, bool);

fn options((accuracy, fastmath, reproducible): Settings) -> PyResult<Options> {
    let mut options = Options::default();
    options.accuracy = accuracy.parse::<Accuracy>().map_err(exception)?;
    options.fastmath = fastmath.parse().map_err(exception)?;
    options.reproducible = reproducible;
    options.threads = threads();
    Ok(options)
}

fn dtype_named(name: &str) -> PyResult<DType> {
    DType::from_name(name)
        .ok_or_else(|| PyTypeError::new_err(format!("estrin cannot compute with {name}")))
}

/// By NumPy's name of a type, or Python's name of a weak one.
fn argument_type(name: &str) -> PyResult<ArgumentType> {
    Ok(match name {
        "int" => ArgumentType::WeakInteger,
        "float" => ArgumentType::WeakFloat,
        "complex" => ArgumentType::WeakComplex,
        name => dtype_named(name)?.into(),
    })
}

fn dtypes(names: &[String]) -> PyResult<Vec<DType>> {
    names.iter().map(|name| dtype_named(name)).collect()
}

#[pymethods]
impl Program {
    /// `bound` are the names that hide constants.
    #[staticmethod]
    fn from_formula(py: Python, text: &str, bound: Vec<String>) -> PyResult<Program> {
        let bound: Vec<&str> = bound.iter().map(String::as_str).collect();
        compiling(py, || estrin::Program::from_formula_with(text, &bound)).map(Program)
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
    fn from_graph(text: &str) -> PyResult<Program> {
        estrin::Program::from_graph(text).map(Program).map_err(exception)
    }

    #[staticmethod]
    fn validate(settings: Settings) -> PyResult<()> {
        options(settings).map(drop)
    }

    fn to_graph(&self) -> Option<String> {
        self.0.to_graph()
    }

    fn name(&self) -> PyResult<&str> {
        self.0.name().map_err(exception)
    }

    /// The name of each, and its type if the text gives one.
    fn arguments(&self) -> PyResult<Vec<(String, Option<&'static str>)>> {
        let arguments = self.0.arguments().map_err(exception)?.into_iter();
        Ok(arguments.map(|it| (it.name, it.declared.map(DType::numpy_name))).collect())
    }

    fn result_count(&self) -> PyResult<usize> {
        self.0.result_count().map_err(exception)
    }

    /// `iterates` tells whether the function may have a loop.
    fn compile(
        &self,
        py: Python,
        types: Vec<String>,
        settings: Settings,
        iterates: bool,
    ) -> PyResult<Loop> {
        let types = types.iter().map(|name| argument_type(name)).collect::<PyResult<Vec<_>>>()?;
        let options = options(settings)?;
        let kernel = compiling(py, || self.0.compile_with(&types, &options))?;
        Ok(Loop { kernel: Arc::new(kernel), iterates })
    }

    /// Gives the worst error in ULPs, and the report as text, as JSON and as a picture.
    fn check(
        &self,
        py: Python,
        types: Vec<String>,
        ranges: Vec<(String, (f64, f64))>,
        choices: (Option<f64>, bool, bool),
        settings: Settings,
    ) -> PyResult<(f64, String, String, String)> {
        let (types, options) = (dtypes(&types)?, options(settings)?);
        let ranges = ranges.into_iter().map(|(name, (low, high))| Range { name, low, high });
        let mut request = Request::default();
        request.ranges.extend(ranges);
        (request.max_ulp, request.exhaustive, request.no_suggestion) = choices;
        compiling(py, || {
            let report = self.0.check(&types, &options, &request)?;
            Ok((report.ulps(), report.to_string(), report.to_json(), report.plot()))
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
