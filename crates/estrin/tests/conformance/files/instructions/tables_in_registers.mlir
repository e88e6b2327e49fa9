// With AVX-512, the logarithm of an f32 and a reciprocal root leave the divider alone.
// options: --accuracy=fast
// run: @f(0.75, 0.75) == -0.2876821, 1.1547005383792515 ulp 4
// run: @f(1.0, inf) == 0.0, 0.0
// run: @f(0x1p-149, 0x1p-1074) == -103.27893, 0x1p537 ulp 4
// run: @f(-2.0, -2.0) == nan, nan
// test: asm x86-64-v4
// not: vdivps
// check: vpermi2ps
// not: vdivps
// test: asm x86-64-v4
// unordered: $(=vgetexpps)
// unordered: $(=vgetmantps)
// test: asm x86-64-v4
// not: vsqrtpd
// check: vrsqrt14pd
func.func @f(%x: f32, %y: f64) -> (f32, f64) {
  %log = math.log %x : f32
  %root = math.rsqrt %y : f64
  return %log, %root : f32, f64
}
