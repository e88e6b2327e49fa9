// The fault: a constant exponent turned into multiplications, a root and a reciprocal gives the
// wrong power, overflows on the way, or piles up rounding error.
func.func @f(%x: f64) -> (f64, f64, f64) {
  %e1 = arith.constant -2.5 : f64
  %e2 = arith.constant -2.0 : f64
  %e3 = arith.constant 23.0 : f64
  %a = math.powf %x, %e1 : f64
  %b = math.powf %x, %e2 : f64
  %c = math.powf %x, %e3 : f64
  return %a, %b, %c : f64, f64, f64
}
// run: @f(4.0) == 0.03125, 0.0625, 70368744177664.0 ulp 1
// run: @f(1.7) == 0.2653858092897476, 0.34602076124567477, 199675.68900859513 ulp 1
// run: @f(0.93) == 1.198926690635247, 1.1562030292519365, 0.18841167770262152 ulp 1
// run: @f(3e+124) == 6.415002990997e-312, 1.1111111111111112e-249, inf ulp 1
// run: @f(2e+155) == 0.0, 2.5e-311, inf ulp 1
