// The fault: a signed remainder mapped to an instruction that is undefined for negative operands,
// or emulated through abs, gets the wrong sign.
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}
// run: @f(-17, 5) == -2
// run: @f(17, -5) == 2
// run: @f(-17, -5) == -2
// run: @f(-2147483648, 7) == -2
// run: @f(-2147483648, -2147483648) == 0
// run: @f(13, -2147483648) == 13
// run: @f(-20, 4) == 0
