// The fault: rounding division implemented by negating an operand flips the sign for the most
// negative integer.
func.func @f(%a: i16, %b: i16) -> (i16, i16, i16) {
  %c = arith.ceildivsi %a, %b : i16
  %f = arith.floordivsi %a, %b : i16
  %min = arith.constant -32768 : i16
  %k = arith.constant 11 : i16
  %folded = arith.ceildivsi %min, %k : i16
  return %c, %f, %folded : i16, i16, i16
}
// run: @f(-32768, 5) == -6553, -6554, -2978
// run: @f(-32768, -3) == 10923, 10922, -2978
// run: @f(-32768, -32768) == 1, 1, -2978
// run: @f(32767, -1) == -32767, -32767, -2978
// run: @f(9, -32768) == 0, -1, -2978
// run: @f(-9, 4) == -2, -3, -2978
// run: @f(0, -6) == 0, 0, -2978
