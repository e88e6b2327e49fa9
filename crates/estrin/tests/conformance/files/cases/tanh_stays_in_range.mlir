// The fault: a rational approximation of tanh overshoots 1 near its clamp point, or stops short of
// 1 beyond it.
func.func @f(%x: f32) -> (f32, i1) {
  %t = math.tanh %x : f32
  %m = math.absf %t : f32
  %one = arith.constant 1.0 : f32
  %ok = arith.cmpf ole, %m, %one : f32
  return %t, %ok : f32, i1
}
// run: @f(7.25) == 0.999999, true ulp 1
// run: @f(7.7) == 0.9999996, true ulp 1
// run: @f(7.9) == 0.9999997, true ulp 1
// run: @f(8.1) == 0.9999998, true ulp 1
// run: @f(-8.4) == -0.9999999, true ulp 1
// run: @f(8.9) == 0.99999994, true ulp 1
// run: @f(5.6) == 0.99997264, true ulp 1
// run: @f(0.0003) == 0.0003, true ulp 1
// run: @f(30.0) == 1.0, true ulp 1
// run: @f(-inf) == -1.0, true
// run: @f(-0.0) == -0.0, true
