use estrin_ir::Flags;

use crate::{Binding, DType, Graph, lower, parse};

const FORMULAS: [&str; 12] = [
    "sum(x, 1), prod(x, dtype=f16), mean(x, axis=(0, 1), keepdims=True), x.var(ddof=1), std(x)",
    "nansum(x), nanprod(x), nanmean(x), nanvar(x, dtype='c64'), nanstd(x, None, ddof=0.5)",
    "any(x), all(x, ()), count_nonzero(x), sum(x, dtype=bool), sum(~isnan(x))",
    "min(x), amax(x, 0), nanmin(x), nanmax(x), argmin(x), nanargmax(x, -1)",
    "ptp(x)",
    "norm(x), norm(x, 1), linalg.norm(x, inf, 0), x @ [0.5, 2], inner(x, x), vdot(x, x)",
    "x[1:, None, ..., 2, ::-1].T, x.reshape(2, -1), ravel(x), transpose(x, (1, 0))",
    "stack((x, x), -1), concatenate([x, [1]], axis=None)",
    "x[:, int(x)], take(x, 3, mode='wrap'), x.take(int(x), 0, mode='clip')",
    "searchsorted(x, x, 'right'), digitize(x, [1, 2], right=True)",
    "interp(1, [0, 1], x, left=0), interp(1, [0], x, None, x[0])",
    "f(x: uniform) = x",
];

#[test]
fn every_function_makes_valid_ops_for_every_type_that_it_takes() {
    for text in FORMULAS {
        let graph = parse(text, &|_| false).unwrap().graph;
        let lowered = DType::all().map(|it| lower(&graph, &[Binding::from(it)], Flags::FAST));
        let verified = lowered.flatten().inspect(|it| it.function.verify().unwrap());
        // Booleans have no range, and complex numbers no order.
        assert!(verified.count() >= DType::all().count() - 3, "{text}");
    }
}

#[test]
fn a_graph_is_read_as_it_was_written() {
    for text in FORMULAS {
        let graph = parse(text, &|_| false).unwrap().graph;
        let written = graph.serialize();
        assert!(written.starts_with("estrin-graph 2\n"));
        let read = Graph::deserialize(&written).unwrap();
        let nodes = |graph: &Graph| graph.nodes.iter().map(|it| it.0.clone()).collect::<Vec<_>>();
        assert_eq!((nodes(&read), &read.parameters), (nodes(&graph), &graph.parameters));
    }
    let elementwise = parse("min(x, 1)", &|_| false).unwrap().graph;
    assert!(elementwise.serialize().starts_with("estrin-graph 1\n"));
}

#[test]
fn a_damaged_call_is_refused() {
    let read = |line| {
        Graph::deserialize(&format!("estrin-graph 2\nname f\nargument 0 any x\n{line}\nreturn 0"))
    };
    assert!(read("array var axis=(0,) ddof=_ 0 0").is_ok());
    for line in [
        "array sum",
        "array sum 0 0",
        "array stack",
        "array sum a=_ 0 0",
        "array sum axis=0 axis=1 0",
        "array sum axis=(0 0",
        "array sum axis=(((0,),),) 0",
        "array var ddof=1 0",
        "array reshape 0",
        "array index key=((0,1,0),) 0",
        "array take mode='raise 0 0",
        "variable 0\nloop 1\narray any 1\nwhile 3\nrepeat 1",
    ] {
        assert!(read(line).is_err(), "{line}");
    }
}
