// The fault: adding zero, taking maxnumf with minus infinity, and subtracting then adding the same
// value are folded away without a fastmath flag.
func.func @f(%x: f32, %z: complex<f32>) -> (f32, f32, complex<f32>, complex<f32>) {
  %zero = arith.constant 0.0 : f32
  %ninf = arith.constant 0xFF800000 : f32
  %czero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
  %big = complex.constant [1.0e12 : f32, 1.0e12 : f32] : complex<f32>
  %a = arith.addf %x, %zero : f32
  %m = arith.maxnumf %x, %ninf : f32
  %b = complex.add %z, %czero : complex<f32>
  %d = complex.sub %z, %big : complex<f32>
  %e = complex.add %d, %big : complex<f32>
  return %a, %m, %b, %e : f32, f32, complex<f32>, complex<f32>
}
// run: @f(-0.0, (-0.0, -0.0)) == 0.0, -0.0, (0.0, 0.0), (0.0, 0.0)
// run: @f(nan, (3.0, 0.5)) == nan, -inf, (3.0, 0.5), (0.0, 0.0)
// run: @f(2.5, (5000000000000.0, -5000000000000.0)) == 2.5, 2.5, (5000000000000.0, -5000000000000.0), (5000000000000.0, -5000000000000.0)
