// A step that does not advance makes no trips, and the counter never wraps.
func.func @trips(%lower: i8, %upper: i8, %step: i8) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %signed = scf.for %i = %lower to %upper step %step iter_args(%n = %zero) -> i32 : i8 {
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  %unsigned = scf.for unsigned %i = %lower to %upper step %step iter_args(%n = %zero) -> i32 : i8 {
    %next = arith.addi %n, %one : i32
    scf.yield %next : i32
  }
  return %signed, %unsigned : i32, i32
}
// run: @trips(0, 10, 3) == 4, 4
// run: @trips(0, 10, 0) == 0, 0
// run: @trips(0, 10, -1) == 0, 1
// run: @trips(0, 127, 100) == 2, 2
// run: @trips(-2, 2, 1) == 4, 0
// run: @trips(0, -1, 100) == 0, 3
