// The fault: a conversion rounds twice where one rounding is written, once where two are written,
// or drops the carry into the exponent.
func.func @f(%n: i64, %x: f32) -> (f32, f32, bf16) {
  %once = arith.uitofp %n : i64 to f32
  %wide = arith.uitofp %n : i64 to f64
  %twice = arith.truncf %wide : f64 to f32
  %h = arith.truncf %x : f32 to bf16
  return %once, %twice, %h : f32, f32, bf16
}
// run: @f(1152921573326323713, 3.999) == 1.1529216e+18, 1.1529215e+18, 4.0
// run: @f(-9222245587192119295, 1.0117188) == 9.224499e+18, 9.224498e+18, 1.016
// run: @f(36028803461414911, 1.0039062) == 3.60288e+16, 3.6028806e+16, 1.0
// run: @f(-1, 3.4e+38) == 1.8446744e+19, 1.8446744e+19, inf
// run: @f(12345, nan) == 12345.0, 12345.0, nan
