//! The different recipes that one function has, by tier and by what the CPU offers.

use estrin::{Accuracy, DType, Error, Kernel, Options, Program, Target};
use estrin_ir::{Flags, Function};

use crate::functions::Row;

pub struct Column {
    pub heading: &'static str,
    tier: Accuracy,
    has_fma: bool,
}

pub const COLUMNS: [Column; 4] = [
    Column { heading: "`precise`", tier: Accuracy::Precise, has_fma: true },
    Column { heading: "without FMA", tier: Accuracy::Precise, has_fma: false },
    Column { heading: "`fast`", tier: Accuracy::Fast, has_fma: true },
    Column { heading: "without FMA", tier: Accuracy::Fast, has_fma: false },
];

pub struct Variant {
    pub name: String,
    pub options: Options,
    pub kernel: Kernel,
    /// Its expanded IR.
    recipe: String,
}

/// One function in one type.
pub struct Subject {
    pub row: &'static Row,
    pub dtype: DType,
    pub program: Program,
    /// As written, for the oracle.
    pub function: Function,
    /// No two have the same recipe.
    pub variants: Vec<Variant>,
    /// For each column, the variants that it stands for.
    pub columns: [Vec<usize>; 4],
}

impl Subject {
    pub fn new(row: &'static Row, dtype: DType) -> Result<Subject, Error> {
        let program = Program::from_formula(&format!(
            "{}({})",
            row.name,
            ["x", "y"][..row.arity()].join(", ")
        ))?;
        let (dtypes, bindings) = (vec![dtype; row.arity()], vec![dtype.into(); row.arity()]);
        let graph = &program.formula().expect("it is a formula").graph;
        let function = estrin_formula::lower(graph, &bindings, Flags::empty())
            .expect("it has a type")
            .function;

        let (mut variants, mut columns) = (Vec::<Variant>::new(), <[Vec<usize>; 4]>::default());
        for (column, members) in COLUMNS.iter().zip(&mut columns) {
            for (cpu, mut options) in machines()? {
                options.accuracy = column.tier;
                let (expanded, features) = program.expanded(&bindings, &options)?;
                if features.fma != column.has_fma {
                    continue;
                }
                let recipe = expanded.to_string();
                let known = variants.iter().position(|variant| variant.recipe == recipe);
                members.push(known.unwrap_or(variants.len()));
                if known.is_none() {
                    let name = format!("{:?}, {cpu}", column.tier).to_lowercase();
                    let kernel = program.compile(&dtypes, &options)?;
                    variants.push(Variant { name, options, kernel, recipe });
                }
            }
        }
        Ok(Subject { row, dtype, program, function, variants, columns })
    }
}

/// Each set of features that this machine has, the quickest first, and those that it can imitate.
fn machines() -> Result<Vec<(&'static str, Options)>, Error> {
    let mut machines = vec![("native", Options::default()), ("reproducible", Options::default())];
    machines[1].1.reproducible = true;
    for cpu in ["x86-64-v3", "x86-64-v2"].into_iter().filter(|_| cfg!(target_arch = "x86_64")) {
        let mut options = Options::default();
        options.target = Target::default().with_cpu(cpu)?;
        machines.push((cpu, options));
    }
    let avx512 = "amd64".parse::<Target>()?.with_cpu("x86-64-v4")?;
    for (name, target) in [("as x86-64-v4", avx512), ("as arm64", "arm64".parse()?)] {
        let mut options = Options::default();
        options.stand_in_for = Some(target);
        machines.push((name, options));
    }
    Ok(machines)
}
