// The jump back to a loop's test does work in its delay slot.
// run: @f(3.0, 10) == 2
// run: @f(0.5, 10) == 10
// run: @f(nan, 10) == 0
// test: asm mips
// check: movf
// check: mul.d
// nextln: b
// nextln: addiu
func.func @f(%x: f64, %cap: i32) -> i32 {
  %limit = arith.constant 50.0 : f64
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end:2 = scf.while (%y = %x, %n = %zero) : (f64, i32) -> (f64, i32) {
    %small = arith.cmpf olt, %y, %limit : f64
    %early = arith.cmpi slt, %n, %cap : i32
    %go = arith.andi %small, %early : i1
    scf.condition(%go) %y, %n : f64, i32
  } do {
  ^bb0(%y: f64, %n: i32):
    %square = arith.mulf %y, %y : f64
    %next = arith.addi %n, %one : i32
    scf.yield %square, %next : f64, i32
  }
  return %end#1 : i32
}
