//! The options of `--math-approximate`, on every function. The recipes' errors are tested in
//! `estrin-math`.

use estrin_ir::{Dialect, Opcode, Traits};

use crate::support::Folder;

/// A function of each math op that has a recipe, which gives the op's last result.
fn functions(prefix: &str, ty: &str) -> impl Iterator<Item = (String, String)> {
    let has_recipe = |op: &&Opcode| op.dialect() == Dialect::Math && op.is(Traits::APPROXIMATE);
    Opcode::ALL.iter().filter(has_recipe).map(move |&op| {
        let (name, pair) = (op.short_name(), format!("{ty}, {ty}"));
        let (operands, inputs) = match op.info().relation.arity() {
            Some(2) => ("%x, %y", &*pair),
            _ => ("%x", ty),
        };
        let (results, outputs) = if op == Opcode::SinCos { ("%s, %r", &*pair) } else { ("%r", ty) };
        let text = format!(
            "func.func @{prefix}_{name}(%x: {ty}, %y: {ty}) -> {ty} {{
               {results} = \"{prefix}.{name}\"({operands}) : ({inputs}) -> ({outputs})
               return %r : {ty}
             }}\n"
        );
        (name.into(), text)
    })
}

fn approximate(folder: &Folder, text: &str, options: &str) -> String {
    folder.write("in.mlir", text);
    folder.succeed(&["estrin", "opt", "in.mlir", &format!("--math-approximate={options}")])
}

#[test]
fn without_fma_no_function_uses_it() {
    let folder = Folder::new();
    for (ty, options) in [("vector<8xf32>", "enable-avx2"), ("f64", "rare-cases=branch")] {
        let text: String = functions("math", ty).map(|function| function.1).collect();
        assert!(approximate(&folder, &text, "ops=exp").contains("math.fma"));
        for tier in ["precise", "fast"] {
            let printed =
                approximate(&folder, &text, &format!("fma=false accuracy={tier} {options}"));
            let left = printed.split(" = math.").skip(1).filter_map(|rest| rest.split(' ').next());
            let exact = ["absf", "copysign", "roundeven", "sqrt"];
            let others: Vec<_> = left.filter(|name| !exact.contains(name)).collect();
            assert!(others.is_empty(), "{ty} {tier}: {others:?}");
        }
    }
}

/// Rows of eight lanes: none rare, then a few, then nearly all.
const ROWS: [&str; 3] = [
    "[0.5, 0.25, 0.75, 0.125], [0.3, 0.6, 0.7, 0.9]",
    "[0.5, 1.0e30, -0.75, 2.0], [-100.0, 1.5, 88.5, -720.0]",
    "[0.0, -0.0, INF, NAN], [TINY, -3.0e38, 710.0, -1.0]",
];

/// Upstream runs both forms of each function, and counts the rows in which any bit differs.
#[test]
fn branches_give_the_bits_of_straight_line_code() {
    let folder = Folder::new();
    for (float, int, tier, [inf, nan, tiny]) in [
        ("f32", "i32", "fast", ["0x7F800000", "0x7FC00000", "1.0e-40"]),
        ("f64", "i64", "precise", ["0x7FF0000000000000", "0x7FF8000000000000", "1.0e-310"]),
    ] {
        let [ty, bits, mask] = [float, int, "i1"].map(|element| format!("vector<2x4x{element}>"));
        let signature = format!("({ty}, {ty}) -> {ty}");
        let mut text = format!(
            "func.func @differs(%a: {ty}, %b: {ty}) -> i32 {{
               %i = arith.bitcast %a : {ty} to {bits}
               %j = arith.bitcast %b : {ty} to {bits}
               %unequal = arith.cmpi ne, %i, %j : {bits}
               %a_is_number = arith.cmpf ord, %a, %a : {ty}
               %b_is_number = arith.cmpf ord, %b, %b : {ty}
               %counts = arith.ori %a_is_number, %b_is_number : {mask}
               %lanes = arith.andi %unequal, %counts : {mask}
               %flat = vector.shape_cast %lanes : {mask} to vector<8xi1>
               %any = \"vector.reduction\"(%flat) <{{kind = #vector.kind<or>}}> : (vector<8xi1>) -> i1
               %count = arith.extui %any : i1 to i32
               return %count : i32
             }}\n"
        );
        let mut main = "func.func @main() -> i32 {\n%n0 = arith.constant 0 : i32\n".to_owned();
        for (index, row) in ROWS.iter().enumerate() {
            let row = row.replace("INF", inf).replace("NAN", nan).replace("TINY", tiny);
            main += &format!("%row{index} = arith.constant dense<[{row}]> : {ty}\n");
        }
        let mut n = 0;
        for ((name, selects), (_, later)) in functions("math", &ty).zip(functions("later", &ty)) {
            text += &(selects + &later);
            for (x, y) in [(0, 0), (1, 0), (2, 1), (1, 2)] {
                main += &format!(
                    "%a{n} = call @math_{name}(%row{x}, %row{y}) : {signature}
                     %b{n} = call @later_{name}(%row{x}, %row{y}) : {signature}
                     %d{n} = call @differs(%a{n}, %b{n}) : ({ty}, {ty}) -> i32
                     %n{} = arith.addi %n{n}, %d{n} : i32\n",
                    n + 1
                );
                n += 1;
            }
        }
        text += &format!("{main}return %n{n} : i32\n}}");

        let text = approximate(&folder, &text, &format!("accuracy={tier}"));
        assert!(!text.contains("scf.if"));
        let text = text.replace("\"later.", "\"math.");
        let text = approximate(&folder, &text, &format!("accuracy={tier} rare-cases=branch"));
        assert!(text.matches("scf.if").count() > 10);
        folder.write("both.mlir", text);
        let lowering = "builtin.module(convert-vector-to-llvm, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts)";
        folder.succeed(&["mlir-opt-22", "both.mlir", "-p", lowering, "-o", "llvm.mlir"]);
        let count = folder.succeed(&["mlir-runner-22", "llvm.mlir", "--entry-point-result=i32"]);
        assert_eq!(count.trim(), "0", "{float}");
    }
}
