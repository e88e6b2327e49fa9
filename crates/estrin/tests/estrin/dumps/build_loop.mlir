// Scalar code has one loop, and no tail.
// after: build-loop
// flags: --target riscv64
func.func @f(%x: f32, %y: f32) -> f32 {
  %s = arith.addf %x, %y : f32
  return %s : f32
}
// not: StackSlot
// check: = While
// nextln: $(x=$V): f32 = Load
// nextln: $(y=$V): f32 = Load
// nextln: $(sum=$V): f32 = AddF $x $y
// nextln: Store $(=.*) $sum
// not: While
// -----
// One body serves the whole batches and, by way of buffers, the tail.
// after: build-loop
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %y: f32) -> f32 {
  %s = arith.addf %x, %y : f32
  return %s : f32
}
// check: = StackSlot
// check: = While
// check: = While
// not: Fetch
// check: simd<F32> = AddF
// check: Condition
// not: AddF
// check: = Splat
// not: AddF
// -----
// Replay comes before any store to the arrays, and holds the only copy of the slow path.
// after: build-loop
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
// check: $(failed=$V): i1 = AnyLane
// not: Store
// check: $(result=$V): simd<F32>, $(=.*) = Rare $failed
// check: = While
// check: = Rare
// not: Rare
// check: Store $(=.*) $result
// not: Rare
// -----
// Cold code makes a short key again from the array, so that the hot path need not keep it.
// after: build-loop
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.sin %x : f32
  return %y : f32
}
// check: $(failed=$V): i1 = AnyLane
// check: = Rare $failed
// not: While
// check: $(x=$V): simd<F32> = Load
// nextln: = AbsF $x
// check: = While
