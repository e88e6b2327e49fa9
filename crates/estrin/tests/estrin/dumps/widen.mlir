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
// -----
// A loop carries its mask in the narrowest lanes that it uses, though it compares doubles.
// after: widen
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%c: f64) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 4.0 : f64
  %end:2 = scf.while (%x = %c, %n = %zero) : (f64, i32) -> (f64, i32) {
    %go = arith.cmpf ole, %x, %limit : f64
    scf.condition(%go) %x, %n : f64, i32
  } do {
  ^bb0(%x: f64, %n: i32):
    %square = arith.mulf %x, %x : f64
    %next = arith.addf %square, %c : f64
    %count = arith.addi %n, %one : i32
    scf.yield %next, %count : f64, i32
  }
  return %end#1 : i32
}
// check: = While
// check: simd<M64> = CmpF
// check: $(running=$V): simd<M32> = AndI
// check: Condition $(=.*) $running
