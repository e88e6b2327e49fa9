// Nothing traps, and every target gives the same value where MLIR says poison.
func.func @divide(%n: i32, %d: i32) -> (i32, i32, i32, i32, i32) {
  %0 = arith.divsi %n, %d : i32
  %1 = arith.remsi %n, %d : i32
  %2 = arith.divui %n, %d : i32
  %3 = arith.remui %n, %d : i32
  %4 = arith.floordivsi %n, %d : i32
  return %0, %1, %2, %3, %4 : i32, i32, i32, i32, i32
}
// run: @divide(-7, 0) == 0, 0, 0, 0, 0
// run: @divide(-2147483648, -1) == -2147483648, 0, 0, -2147483648, -2147483648

func.func @divide_wide(%n: i64, %d: i64) -> (i64, i64) {
  %0 = arith.divsi %n, %d : i64
  %1 = arith.remsi %n, %d : i64
  return %0, %1 : i64, i64
}
// run: @divide_wide(5, 0) == 0, 0
// run: @divide_wide(-9223372036854775808, -1) == -9223372036854775808, 0

func.func @shift(%x: i8, %y: i64, %n: i8) -> (i8, i64) {
  %0 = arith.shli %x, %n : i8
  %m = arith.extui %n : i8 to i64
  %1 = arith.shrsi %y, %m : i64
  return %0, %1 : i8, i64
}
// run: @shift(3, -8, 65) == 6, -4

func.func @unspecified(%x: f32) -> f32 {
  %p = ub.poison : f32
  %r = arith.addf %x, %p : f32
  return %r : f32
}
// run: @unspecified(1.5) == 1.5
