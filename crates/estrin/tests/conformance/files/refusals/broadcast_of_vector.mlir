func.func @f(%v: vector<4xf32>) -> vector<2x4xf32> {
  %w = vector.broadcast %v : vector<4xf32> to vector<2x4xf32>
  return %w : vector<2x4xf32>
}
// test: refusal
// check: `vector.broadcast` cannot be compiled: it is not elementwise
