// Complex values pass through constants, calls, selects and casts as their two parts.
func.func private @swap(%z: complex<f32>, %w: complex<f32>) -> (complex<f32>, complex<f32>) {
  return %w, %z : complex<f32>, complex<f32>
}
func.func @f(%c: i1, %z: complex<f32>) -> (complex<f32>, i64) {
  %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %a, %b = call @swap(%z, %i) : (complex<f32>, complex<f32>) -> (complex<f32>, complex<f32>)
  %r = arith.select %c, %a, %b : complex<f32>
  %bits = complex.bitcast %r : complex<f32> to i64
  return %r, %bits : complex<f32>, i64
}
// run: @f(true, (2, -0.0)) == (0, 1), 4575657221408423936
// run: @f(false, (2, -0.0)) == (2, -0.0), -9223372035781033984
