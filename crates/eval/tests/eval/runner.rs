//! Whole modules, which print as they do under `mlir-runner`.

fn run(text: &str) -> Result<String, String> {
    let mut out = String::new();
    let module = estrin_mlir::parse(text).unwrap();
    estrin_eval::run_main(&module, "main", &mut out).map(|()| out).map_err(|error| error.message)
}

fn run_body(body: &str) -> Result<String, String> {
    run(&format!("func.func @main() {{ {body}\n return }}"))
}

#[test]
fn numbers_print_as_in_c() {
    let printed = run_body(
        r#"%f = arith.constant dense<[1.0e-5, 0.0001, -0.0, 123456.7, 999999.5, 0x7F800000, 0xFFC00000]> : vector<7xf32>
        vector.print %f : vector<7xf32>
        %b = arith.constant dense<[[true], [false]]> : vector<2x1xi1>
        vector.print %b : vector<2x1xi1>
        %i = arith.constant 200 : i8
        vector.print str "i is "
        vector.print %i : i8 punctuation <comma>
        %n = arith.constant -1 : index
        vector.print %n : index"#,
    );
    let want = "( 1e-05, 0.0001, -0, 123457, 1e+06, inf, -nan )\n( ( 1 ), ( 0 ) )\ni is -56, 18446744073709551615\n";
    assert_eq!(printed.unwrap(), want);
}

#[test]
fn vectors_are_rearranged() {
    let printed = run_body(
        "%column = arith.constant dense<[[1], [2]]> : vector<2x1xi32>
        %grid = vector.broadcast %column : vector<2x1xi32> to vector<2x3xi32>
        %one = arith.constant 1 : index
        %two = arith.constant 2 : index
        %nine = arith.constant 9 : i32
        %marked = vector.insert %nine, %grid[%one, %two] : i32 into vector<2x3xi32>
        %turned = vector.shape_cast %marked : vector<2x3xi32> to vector<3x2xi32>
        vector.print %turned : vector<3x2xi32>
        %row = vector.extract %turned[%two] : vector<2xi32> from vector<3x2xi32>
        %first = vector.extract %row[0] : i32 from vector<2xi32>
        %pair = vector.from_elements %nine, %first : vector<2xi32>
        %sum = arith.subi %pair, %row : vector<2xi32>
        vector.print %sum : vector<2xi32>",
    );
    assert_eq!(printed.unwrap(), "( ( 1, 1 ), ( 1, 2 ), ( 2, 9 ) )\n( 7, -7 )\n");
}

#[test]
fn loops_carry_their_values_all_at_once_and_always_count_to_an_end() {
    let printed = run_body(
        "%0 = arith.constant 0 : i8
        %50 = arith.constant 50 : i8
        %127 = arith.constant 127 : i8
        %swapped:2 = scf.for %i = %0 to %127 step %50 iter_args(%a = %0, %b = %50) -> (i8, i8) : i8 {
          vector.print %i : i8
          scf.yield %b, %a : i8, i8
        }
        vector.print %swapped#0 : i8
        scf.for %i = %0 to %127 step %swapped#1 : i8 { vector.print %i : i8 }
        %last = scf.while (%x = %127) : (i8) -> i8 {
          %more = arith.cmpi sge, %x, %50 : i8
          scf.condition(%more) %x : i8
        } do {
        ^bb0(%x: i8):
          %less = arith.subi %x, %50 : i8
          scf.yield %less : i8
        }
        vector.print %last : i8",
    );
    assert_eq!(printed.unwrap(), "0\n50\n100\n50\n27\n");
}

#[test]
fn calls_may_recurse_and_branch() {
    let printed = run("
        func.func @factorial(%n: i64) -> i64 {
          %one = arith.constant 1 : i64
          %more = arith.cmpi sgt, %n, %one : i64
          cf.cond_br %more, ^recurse, ^done(%one : i64)
        ^done(%result: i64):
          return %result : i64
        ^recurse:
          %less = arith.subi %n, %one : i64
          %rest = call @factorial(%less) : (i64) -> i64
          %product = arith.muli %n, %rest : i64
          cf.br ^done(%product : i64)
        }
        func.func @main() {
          %n = arith.constant 20 : i64
          %result = call @factorial(%n) : (i64) -> i64
          vector.print %result : i64
          return
        }");
    assert_eq!(printed.unwrap(), "2432902008176640000\n");
}

#[test]
fn what_cannot_run_is_refused() {
    let rows = [
        ("call @main() : () -> ()", "calls are nested too deeply"),
        (r#""other.op"() : () -> ()"#, "`other.op` cannot be interpreted"),
        ("%v = arith.constant dense<1.0> : vector<1000000000xf32>", "too large to interpret"),
        ("%v = arith.constant dense<1.0> : vector<[4]xf32>", "this type cannot be interpreted"),
    ];
    for (body, message) in rows {
        assert!(run_body(body).unwrap_err().starts_with(message), "{body}");
    }
    let undefined = "func.func private @f()\nfunc.func @main() { call @f() : () -> ()\n return }";
    assert_eq!(run(undefined).unwrap_err(), "`@f` has no body");
}
