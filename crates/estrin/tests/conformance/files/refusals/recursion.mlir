func.func @f(%x: f32) -> f32 {
  %y = call @g(%x) : (f32) -> f32
  return %y : f32
}
func.func private @g(%x: f32) -> f32 {
  %z = call @f(%x) : (f32) -> f32
  return %z : f32
}
// test: refusal
// check: recursion cannot be compiled: @f
// check: %z = call
