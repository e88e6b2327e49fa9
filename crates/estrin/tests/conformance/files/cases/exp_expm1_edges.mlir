// The fault: exp and expm1 overflow a little before the true threshold, drop subnormal results, or
// lose the sign of zero.
func.func @f(%x: f64) -> (f64, f64) {
  %e = math.exp %x : f64
  %m = math.expm1 %x : f64
  return %e, %m : f64, f64
}
// run: @f(709.782712) == 1.7976915288326598e+308, 1.7976915288326598e+308 ulp 1
// run: @f(709.7827128) == 1.797692966986577e+308, 1.797692966986577e+308 ulp 1
// run: @f(709.79) == inf, inf
// run: @f(-721.5) == 4.534519844e-314, -1.0 ulp 1
// run: @f(-745.0) == 5e-324, -1.0 ulp 1
// run: @f(3e-11) == 1.00000000003, 3.000000000045e-11 ulp 1
// run: @f(-0.34) == 0.7117703227626097, -0.2882296772373903 ulp 1
// run: @f(-0.0) == 1.0, -0.0
// run: @f(-inf) == 0.0, -1.0
// run: @f(nan) == nan, nan
