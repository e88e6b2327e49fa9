func.func @f(%x: f32) -> f32 {
  %y = "my.gamma"(%x) : (f32) -> f32
  return %y : f32
}
// test: refusal
// check: `my.gamma` cannot be compiled
