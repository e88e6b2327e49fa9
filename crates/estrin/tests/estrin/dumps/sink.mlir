// Scalar code computes an exponential only if the select takes it.
// after: sink
// flags: --target riscv64
func.func @f(%x: f32, %limit: f32) -> f32 {
  %small = arith.cmpf olt, %x, %limit : f32
  %y = math.exp %x : f32
  %r = arith.select %small, %y, %limit : f32
  return %r : f32
}
// check: $(small=$V): i1 = CmpF [olt]
// not: Rare
// check: = If $small
// check: = Rare
