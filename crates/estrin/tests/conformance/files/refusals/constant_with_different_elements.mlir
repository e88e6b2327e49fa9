func.func @f(%v: vector<2xf32>) -> vector<2xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
  %w = arith.addf %v, %c : vector<2xf32>
  return %w : vector<2xf32>
}
// test: refusal
// check: `arith.constant` cannot be compiled: its elements differ
