// With AVX-512, a select of a sum, a difference or a product is that instruction under a mask.
// run: @f(1.0, 3.0, -1.0, 3.0) == 1.0, 2.0, 3.0
// run: @f(-1.0, 3.0, 2.0, 3.0) == 4.0, 3.0, 6.0
// run: @f(nan, 3.0, nan, 3.0) == nan, 3.0, 3.0
// test: asm x86-64-v4
// check: f_map
// unordered: $(=vsubps .*\{%k)
// unordered: $(=vaddpd .*\{%k)
// unordered: $(=vmulpd .*\{%k)
func.func @f(%x: f32, %y: f32, %u: f64, %v: f64) -> (f32, f64, f64) {
  %zero = arith.constant 0.0 : f32
  %wide_zero = arith.constant 0.0 : f64
  %x_is_negative = arith.cmpf olt, %x, %zero : f32
  %u_is_negative = arith.cmpf olt, %u, %wide_zero : f64
  %u_is_positive = arith.cmpf ogt, %u, %wide_zero : f64
  %difference = arith.subf %y, %x : f32
  %sum = arith.addf %u, %v : f64
  %product = arith.mulf %u, %v : f64
  %a = arith.select %x_is_negative, %difference, %x : f32
  %b = arith.select %u_is_negative, %sum, %v : f64
  %c = arith.select %u_is_positive, %product, %v : f64
  return %a, %b, %c : f32, f64, f64
}
