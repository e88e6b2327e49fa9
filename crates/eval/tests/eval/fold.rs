//! Folding, on MLIR text.

use estrin_ir::Opcode;
use estrin_mlir::PrintOptions;

/// What `op`, on constants called `%a`, `%b` and `%c`, folds to.
fn folded(constants: &[&str], op: &str) -> Option<String> {
    let define = |(name, text): (char, &&str)| match text.starts_with('[') {
        true => format!("%{name} = complex.constant {text}\n"),
        false => format!("%{name} = arith.constant {text}\n"),
    };
    let definitions: String = ('a'..).zip(constants).map(define).collect();
    let mut module = estrin_mlir::parse(&format!("{definitions}%r = {op}")).unwrap();
    let block = module.ir.entry_block(module.region());
    let (ir, op) = (&mut module.ir, constants.len());
    let op = ir.ops(block)[op];
    let imm = estrin_eval::fold(ir, op)?[0];
    let ty = ir.ty(ir.result(op));
    let opcode = if ty.is_complex() { Opcode::ComplexConst } else { Opcode::Const };
    *ir.ops_mut(block) = vec![ir.new_op(opcode, imm, &[], &[ty])];
    let text = estrin_mlir::print(&module, PrintOptions::default());
    Some(text.split_once(".constant ")?.1.lines().next()?.into())
}

fn assert_folds(rows: &[(&[&str], &str, &str)]) {
    for &(constants, op, want) in rows {
        assert_eq!(folded(constants, op).as_deref(), Some(want), "{op}");
    }
}

#[test]
fn integers_of_any_width() {
    assert_folds(&[
        (
            &["-1 : i128", "1 : i128"],
            "arith.shrui %a, %b : i128",
            "170141183460469231731687303715884105727 : i128",
        ),
        (&["-1 : i70"], "arith.extui %a : i70 to i200", "1180591620717411303423 : i200"),
        (&["-1 : i200"], "math.ctpop %a : i200", "200 : i200"),
        (&["300 : i200"], "arith.trunci %a : i200 to i8", "44 : i8"),
        (&["-1 : i200", "1 : i200"], "arith.cmpi ugt, %a, %b : i200", "true"),
        (&["-1 : i200"], "arith.uitofp %a : i200 to f32", "0x7F800000 : f32"),
        (&["-2.5 : f32"], "arith.fptosi %a : f32 to i200", "-2 : i200"),
        (
            &["1.0e30 : f64"],
            "arith.fptoui %a : f64 to i130",
            "1000000000000000019884624838656 : i130",
        ),
    ]);
}

#[test]
fn a_huge_type_folds_only_while_its_values_are_short() {
    let constants = ["-3 : i16777215", "16000000 : i16777215"];
    assert_folds(&[(&constants, "arith.muli %a, %b : i16777215", "-48000000 : i16777215")]);
    for op in ["arith.divui", "arith.shli", "math.ipowi"] {
        assert_eq!(folded(&constants, &format!("{op} %a, %b : i16777215")), None);
    }
}

#[test]
fn floats_of_every_format_with_arithmetic() {
    let bits_of = |constant, op, ty, width| {
        let value = folded(&[constant], &format!("{op} %a : {ty}")).unwrap();
        folded(&[&value], &format!("arith.bitcast %a : {ty} to i{width}")).unwrap()
    };
    let e = 0x4000_5BF0_A8B1_4576_9535_5FB8_AC40_4E7A_u128;
    assert_eq!(bits_of("1.0 : f128", "math.exp", "f128", 128), format!("{e} : i128"));
    let root_2 = 0x3FFF_B504_F333_F9DE_6484_u128;
    assert_eq!(bits_of("2.0 : f80", "math.sqrt", "f80", 80), format!("{root_2} : i80"));
    assert_eq!(bits_of("7.0 : f8E4M3FN", "math.exp", "f8E4M3FN", 8), "127 : i8");
    assert_eq!(folded(&["1.0 : f4E2M1FN"], "math.exp %a : f4E2M1FN"), None);
}

#[test]
fn tensors_fold_by_element_and_splats_stay_splats() {
    assert_folds(&[
        (
            &["dense<[4.0, 9.0]> : tensor<2xf32>"],
            "math.sqrt %a : tensor<2xf32>",
            "dense<[2.000000e+00, 3.000000e+00]> : tensor<2xf32>",
        ),
        (
            &["dense<4.0> : tensor<1000000000xf32>"],
            "math.rsqrt %a : tensor<1000000000xf32>",
            "dense<5.000000e-01> : tensor<1000000000xf32>",
        ),
        (
            &["dense<[1, -2]> : vector<2xi8>", "dense<3> : vector<2xi8>"],
            "arith.muli %a, %b : vector<2xi8>",
            "dense<[3, -6]> : vector<2xi8>",
        ),
        (
            &["dense<[1, -1]> : vector<2xi99>"],
            "math.absi %a : vector<2xi99>",
            "dense<1> : vector<2xi99>",
        ),
        (
            &[
                "dense<[true, false]> : vector<2xi1>",
                "dense<1> : vector<2xi8>",
                "dense<[2, 3]> : vector<2xi8>",
            ],
            "arith.select %a, %b, %c : vector<2xi1>, vector<2xi8>",
            "dense<[1, 3]> : vector<2xi8>",
        ),
    ]);
}

#[test]
fn complex_constants() {
    let z = "[3.0 : f32, 4.0 : f32] : complex<f32>";
    assert_folds(&[
        (&[z], "complex.abs %a : complex<f32>", "5.000000e+00 : f32"),
        (
            &[z],
            "complex.sqrt %a : complex<f32>",
            "[2.000000e+00 : f32, 1.000000e+00 : f32] : complex<f32>",
        ),
        (
            &[z, "2 : i32"],
            "complex.powi %a, %b : complex<f32>, i32",
            "[-7.000000e+00 : f32, 2.400000e+01 : f32] : complex<f32>",
        ),
        (&[z], "complex.bitcast %a : complex<f32> to i64", "4647714816524288000 : i64"),
    ]);
}
