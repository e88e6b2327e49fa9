// The fault: a shifted wide product is mistaken for a high-half multiply, or a 64-bit shift done in
// 32-bit halves fails at amounts 0 and 32 and above.
func.func @f(%a: i32, %b: i32, %n: i64) -> (i32, i64, i64) {
  %x = arith.extui %a : i32 to i64
  %y = arith.extui %b : i32 to i64
  %p = arith.muli %x, %y : i64
  %twelve = arith.constant 12 : i64
  %q = arith.shrui %p, %twelve : i64
  %mid = arith.trunci %q : i64 to i32
  %mask = arith.constant 63 : i64
  %k = arith.andi %n, %mask : i64
  %s = arith.extsi %a : i32 to i64
  %right = arith.shrsi %s, %k : i64
  %left = arith.shli %s, %k : i64
  return %mid, %right, %left : i32, i64, i64
}
// run: @f(100000, 70001, 0) == 1709008, 100000, 100000
// run: @f(-1, -1, 32) == -2097152, -1, -4294967296
// run: @f(-123456789, 3, 45) == 3055305, -1, -8764743746676850688
// run: @f(77, 5, 63) == 0, 0, -9223372036854775808
// run: @f(-77, 5, 95) == 5242879, -1, -165356240896
