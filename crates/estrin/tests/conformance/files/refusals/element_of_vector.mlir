func.func @f(%v: vector<4xf32>) -> f32 {
  %x = vector.extract %v[1] : f32 from vector<4xf32>
  return %x : f32
}
// test: refusal
// check: `vector.extract` cannot be compiled: it is not elementwise
