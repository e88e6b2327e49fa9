// The Collatz loop never ends for 0, which is in lanes that are switched off or past the end.
func.func @steps(%start: i64) -> i32 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %positive = arith.cmpi sgt, %start, %c0 : i64
  %r = scf.if %positive -> i32 {
    %end:2 = scf.while (%x = %start, %n = %none) : (i64, i32) -> (i64, i32) {
      %goes_on = arith.cmpi ne, %x, %c1 : i64
      scf.condition(%goes_on) %x, %n : i64, i32
    } do {
    ^bb0(%x: i64, %n: i32):
      %odd = arith.trunci %x : i64 to i1
      %triple = arith.muli %x, %c3 : i64
      %up = arith.addi %triple, %c1 : i64
      %down = arith.shrui %x, %c1 : i64
      %next = arith.select %odd, %up, %down : i64
      %m = arith.addi %n, %one : i32
      scf.yield %next, %m : i64, i32
    }
    scf.yield %end#1 : i32
  } else {
    scf.yield %none : i32
  }
  return %r : i32
}
// run: @steps(27) == 111
// run: @steps(0) == 0
// run: @steps(6) == 8
