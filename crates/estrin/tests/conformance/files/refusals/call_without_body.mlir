func.func private @sinf(f32) -> f32
func.func @f(%x: f32) -> f32 {
  %y = call @sinf(%x) : (f32) -> f32
  return %y : f32
}
// test: refusal
// check: @sinf has no body
// check: %y = call
