// Equal ops merge in either order of their operands, and equal constants go to the top.
// run: simplify
func.func @f(%x: f32, %y: f32, %c: i1) -> f32 {
  %a = arith.mulf %x, %y : f32
  %r = scf.if %c -> f32 {
    %b = arith.mulf %y, %x : f32
    %k = arith.constant 3.0 : f32
    %s = arith.addf %b, %k : f32
    scf.yield %s : f32
  } else {
    %k = arith.constant 3.0 : f32
    %s = arith.subf %a, %k : f32
    scf.yield %s : f32
  }
  return %r : f32
}
// check: Const [3.0]
// nextln: MulF
// not: Const
// not: MulF
// -----
// An op in one branch is no use to the other.
// run: simplify
func.func @f(%x: f32, %c: i1) -> f32 {
  %r = scf.if %c -> f32 {
    %a = math.sqrt %x : f32
    scf.yield %a : f32
  } else {
    %a = math.sqrt %x : f32
    %b = arith.negf %a : f32
    scf.yield %b : f32
  }
  return %r : f32
}
// check: Sqrt
// check: Sqrt
// -----
// Each op leaves as many loops as it can. A carried value that never changes is not carried.
// run: simplify
func.func @f(%x: f64, %y: f64) -> (f64, f64) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %r:2 = scf.for %i = %zero to %three step %one iter_args(%a = %x, %same = %y) -> (f64, f64) : i32 {
    %s = scf.for %j = %zero to %three step %one iter_args(%b = %a) -> (f64) : i32 {
      %root = math.sqrt %same : f64
      %product = arith.mulf %a, %root : f64
      %sum = arith.addf %b, %product : f64
      scf.yield %sum : f64
    }
    scf.yield %s, %same : f64, f64
  }
  return %r#0, %r#1 : f64, f64
}
// check: Sqrt v1
// check: For
// check: MulF
// check: For
// check: AddF
// check: Return
// sameln: v1
// -----
// A constant condition, and loops that run once or never, leave straight-line code.
// run: simplify
func.func @f(%x: i32) -> i32 {
  %true = arith.constant true
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %a = scf.if %true -> i32 {
    %once = scf.for %i = %one to %two step %two iter_args(%b = %x) -> (i32) : i32 {
      %sum = arith.addi %b, %i : i32
      scf.yield %sum : i32
    }
    scf.yield %once : i32
  } else {
    scf.yield %two : i32
  }
  %never = scf.for %i = %two to %one step %one iter_args(%b = %a) -> (i32) : i32 {
    scf.yield %i : i32
  }
  return %never : i32
}
// check: Const [1]
// nextln: AddI
// nextln: Return
// -----
// What only an unused result needs is dead.
// run: simplify
func.func @f(%x: f32, %c: i1) -> f32 {
  %r:2 = scf.if %c -> (f32, f32) {
    %a = math.sqrt %x : f32
    %b = arith.negf %x : f32
    scf.yield %a, %b : f32, f32
  } else {
    scf.yield %x, %x : f32, f32
  }
  return %r#1 : f32
}
// not: Sqrt
// check: NegF
// -----
// run: simplify
func.func @f(%x: f32) -> (f32, f32) {
  %c = math.cos %x : f32
  %s = math.sin %x : f32
  return %s, %c : f32, f32
}
// check: SinCos
// nextln: Return
// -----
// Only the pair that has `contract` on both ops fuses, and a negation on the way does not stop it.
// run: simplify fma
// changes: the rounding, as its flags allow
func.func @f(%x: f32, %y: f32, %z: f32) -> (f32, f32) {
  %p = arith.mulf %x, %y fastmath<contract> : f32
  %n = arith.negf %p fastmath<contract> : f32
  %a = arith.addf %n, %z fastmath<contract> : f32
  %q = arith.mulf %x, %z : f32
  %b = arith.addf %q, %y fastmath<contract> : f32
  return %a, %b : f32, f32
}
// check: NegF v0
// nextln: Fma
// nextln: MulF
// nextln: AddF
// -----
// run: simplify
// changes: the rounding, as its flags allow
func.func @f(%x: f32, %y: f32, %z: f32) -> (f32, f32) {
  %a = arith.divf %x, %z fastmath<arcp> : f32
  %b = arith.divf %y, %z fastmath<arcp> : f32
  return %a, %b : f32, f32
}
// check: DivF
// nextln: MulF
// nextln: MulF
// -----
// A root folds unless it is a NaN.
// run: simplify
func.func @f() -> (f32, f32) {
  %four = arith.constant 4.0 : f32
  %minus = arith.negf %four : f32
  %a = math.sqrt %four : f32
  %b = math.sqrt %minus : f32
  return %a, %b : f32, f32
}
// check: Const [2.0]
// nextln: Sqrt
// nextln: Return
// -----
// exp(-x * x) is never large, though it may be a NaN.
// run: simplify
func.func @f(%x: f32) -> (i1, i1) {
  %n = arith.negf %x : f32
  %q = arith.mulf %n, %x : f32
  %e = math.exp %q : f32
  %limit = arith.constant 5.0 : f32
  %above = arith.cmpf ogt, %e, %limit : f32
  %below = arith.cmpf ole, %e, %limit : f32
  return %above, %below : i1, i1
}
// not: [ogt]
// check: CmpF [ole]
// -----
// Legal code gains no new kind of op.
// run: clean_up
func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %eight = arith.constant 8 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.muli %a, %eight : i32
  return %b : i32
}
// not: AddI
// check: MulI
// -----
// The body takes from the test only the last of the values that both compute.
// run: simplify
func.func @f(%x: i8) -> i8 {
  %start = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %end = arith.constant 5 : i8
  %r:2 = scf.while (%a = %x, %n = %start) : (i8, i8) -> (i8, i8) {
    %square = arith.muli %a, %a : i8
    %cube = arith.muli %square, %a : i8
    %nonzero = arith.cmpi ne, %cube, %start : i8
    %early = arith.cmpi slt, %n, %end : i8
    %go = arith.andi %nonzero, %early : i1
    scf.condition(%go) %n, %a : i8, i8
  } do {
  ^bb0(%n: i8, %b: i8):
    %square = arith.muli %b, %b : i8
    %cube = arith.muli %b, %square : i8
    %sum = arith.addi %cube, %n : i8
    %next = arith.addi %n, %one : i8
    scf.yield %sum, %next : i8, i8
  }
  return %r#1 : i8
}
// regex: V=v\d+
// check: MulI
// nextln: $(cube=$V): i8 = MulI
// check: Condition $V $V $V $cube
// not: MulI
// -----
// The cosine of a bounded value needs no code for huge arguments.
// run: expand_math
// ulps: 2
func.func @f(%x: f32) -> f32 {
  %t = math.tanh %x : f32
  %c = math.cos %t : f32
  return %c : f32
}
// not: Rare
// check: Return
// -----
// A Gaussian cannot overflow, and underflows without cold code.
// run: expand_math
// changes: the last bit, which the recipes' own tests bound
func.func @f(%x: f32) -> f32 {
  %minus = arith.negf %x : f32
  %exponent = arith.mulf %minus, %x : f32
  %y = math.exp %exponent : f32
  return %y : f32
}
// not: Rare
// check: Return
// -----
// One more than a square is never zero, subnormal or negative.
// run: expand_math
// changes: the last bit, which the recipes' own tests bound
func.func @f(%x: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %square = arith.mulf %x, %x : f64
  %sum = arith.addf %one, %square : f64
  %y = math.log %sum : f64
  return %y : f64
}
// not: Rare
// check: Return
