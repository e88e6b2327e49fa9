func.func @f(%n: i32, %m: i64) -> (i32, i64) {
  %seven = arith.constant 7 : i32
  %ten = arith.constant 10 : i64
  %q = arith.divsi %n, %seven : i32
  %r = arith.remui %m, %ten : i64
  return %q, %r : i32, i64
}
// run: @f(-2147483648, -1) == -306783378, 5
// test: asm x86-64-v3
// not: $(=div)
// check: $(=mul)
// not: $(=div)
