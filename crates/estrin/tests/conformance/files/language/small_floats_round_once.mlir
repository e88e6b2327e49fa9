// Each value lies just past a tie, which a first rounding to f32 would make exact.
func.func @narrow(%x: f64) -> (f16, bf16) {
  %0 = arith.truncf %x : f64 to f16
  %1 = arith.truncf %x : f64 to bf16
  return %0, %1 : f16, bf16
}
// run: @narrow(0x1.0020000001p0) == 0x1.004p0, 1
// run: @narrow(0x1.0100000001p0) == 0x1.01p0, 0x1.02p0
// run: @narrow(0x1.0000000001p-25) == 0x1p-24, 0x1p-25

func.func @from_integer(%n: i64) -> bf16 {
  %0 = arith.sitofp %n : i64 to bf16
  return %0 : bf16
}
// run: @from_integer(1157425104234217473) == 0x1.02p60

func.func @fused(%a: bf16, %b: bf16, %c: bf16) -> bf16 {
  %0 = math.fma %a, %b, %c : bf16
  return %0 : bf16
}
// run: @fused(0x1.1p0, 0x1.1p0, 0x1p-100) == 0x1.22p0
// run: @fused(0x1.1p0, 0x1.1p0, -0x1p-100) == 0x1.2p0
