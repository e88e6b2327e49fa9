//! A module of tensor ops prints as text that reads back. Each function is refused or becomes a valid
//! graph with the shapes that it declares, and the passes on such ops leave a valid module.
#![no_main]

use estrin_ir::{Dim, Module, Op, Opcode, Type};
use estrin_mlir::{PrintOptions, parse, print, verify};
use estrin_opt::Pass;
use estrin_plan::{Graph, Layout};
use estrin_tensor::{Purpose, has_tensor_ops, import};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = parse(text) else { return };
    reads_back(&module);
    for scope in module.modules() {
        let functions = module.members(scope, Opcode::Func);
        functions.filter(|&it| has_tensor_ops(&module, it)).for_each(|it| imports(&module, it));
    }
    for name in ["canonicalize", "legalize-to-math"] {
        let mut module = module.clone();
        Pass::find(name).unwrap().configure(&[]).unwrap().run(&mut module, &[]).unwrap();
        verify(&module).unwrap();
        reads_back(&module);
    }
});

fn reads_back(module: &Module) {
    let generic = PrintOptions { generic: true, ..Default::default() };
    let printed = print(module, PrintOptions::default());
    let reread = parse(&printed).unwrap_or_else(|error| panic!("{error:?} in\n{printed}"));
    // As in MLIR, an affine expression may simplify further each time that it is read, and a
    // function's custom form drops dictionaries that are all empty.
    let before = print(module, generic);
    if !["+ ", "- ", "* ", "div ", "mod ", "_attrs = ["].iter().any(|it| before.contains(it)) {
        assert_eq!(print(&reread, generic), before);
    }
}

fn imports(module: &Module, func: Op) {
    let ir = &module.ir;
    let (inputs, results) = ir.function_signature(func).unwrap();
    let names = vec![String::new(); inputs.len()];
    if let Ok(exported) = import(module, func, &names, Purpose::Export) {
        exported.graph.function.verify().unwrap();
    }
    let Ok(imported) = import(module, func, &names, Purpose::Run) else { return };
    imported.graph.function.verify().unwrap();
    let layout = |&ty: &Type| {
        let length = |dim: &Dim| if let Dim::Fixed(length) = *dim { length as usize } else { 3 };
        let shape: estrin_plan::Shape =
            ir.shape(ty).unwrap_or_default().iter().map(length).collect();
        Layout { fastest_axis: shape.len().saturating_sub(1), shape, is_row_major: true }
    };
    let has_checks = !imported.graph.checks.is_empty();
    let is_known = |&ty: &Type| !ir.is_tensor(ty) || ir.element_count(ty).is_some();
    let is_sure = inputs.iter().all(is_known) || imported.obstacle.is_some() && !has_checks;
    let layouts: Vec<_> = inputs.iter().map(layout).collect();
    let Ok(plan) = Graph::new(imported.graph, 0).plan(&layouts, false) else { return };
    for (array, ty) in
        plan.arrays.iter().zip(results).filter(|it| is_sure && !has_checks && is_known(it.1))
    {
        assert_eq!(array.shape, layout(ty).shape);
    }
}
