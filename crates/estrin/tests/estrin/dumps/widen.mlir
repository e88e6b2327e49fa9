// A body goes from registers to registers, and touches no memory.
// after: widen
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.sqrt %x : f32
  return %y : f32
}
// check: f_map.body ($(x0=$V): simd<F32>, $(x1=$V): simd<F32>
// check: $(a0=$V): simd<F32> = Fetch $(=\S+) $x0
// check: $(y0=$V): simd<F32> = Sqrt $a0
// not: Load
// not: Store
// check: Return $y0
// -----
// The keys of all copies share one comparison, whose outcome is the last result.
// after: widen
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
// check: = MaxSI
// check: $(beyond=$V): simd<M32> = CmpI [sgt]
// nextln: $(failed=$V): i1 = AnyLane $beyond
// not: AnyLane
// check: Return $(=.*) $failed
// check: slow path
// -----
// A 64-bit value takes two registers for each one of 32-bit lanes.
// after: widen
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f64 {
  %y = arith.extf %x : f32 to f64
  return %y : f64
}
// check: $(x=$V): simd<F32> = Fetch
// check: simd<F64> = ExtF $x
// nextln: $(high=$V): simd<F32> = HighHalf $x
// nextln: simd<F64> = ExtF $high
// -----
// The parts of complex numbers are shuffled out of pairs of chunks.
// after: widen
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: complex<f32>) -> complex<f32> {
  %y = complex.conj %x : complex<f32>
  return %y : complex<f32>
}
// check: $(first=$V): simd<F32> = Fetch
// nextln: $(second=$V): simd<F32> = Fetch
// nextln: = EvenLanes $first $second
// check: = OddLanes $first $second
