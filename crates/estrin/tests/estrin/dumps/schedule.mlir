// The longest chain goes first, and the sum waits until it is needed.
// after: schedule
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %y: f32) -> f32 {
  %a = arith.addf %x, %y : f32
  %b = math.sqrt %y : f32
  %c = math.sqrt %b : f32
  %r = arith.mulf %a, %c : f32
  return %r : f32
}
// check: = Sqrt
// nextln: = Sqrt
// nextln: = AddF
// nextln: = MulF
// -----
// A guard directly follows its key, and the comparison that it replaced is dropped.
// after: schedule
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp2 %x : f32
  return %y : f32
}
// not: CmpF
// check: $(key=$V): i32 = Bitcast
// nextln: GuardBound [sgt] $key
// check: = Fma
// not: AnyLane
// check: slow path
// -----
// A minimum is one instruction, and is placed as soon as it frees a register.
// after: schedule
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %y: f32) -> f32 {
  %a = arith.addf %x, %y : f32
  %b = arith.mulf %a, %a : f32
  %less = arith.cmpf olt, %a, %b : f32
  %least = arith.select %less, %a, %b : f32
  %c = math.sqrt %b : f32
  %d = math.sqrt %c : f32
  %r = arith.mulf %least, %d : f32
  return %r : f32
}
// check: = CmpF
// nextln: = Select
// nextln: = Sqrt
