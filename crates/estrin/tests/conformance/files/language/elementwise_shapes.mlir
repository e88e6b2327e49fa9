// A function that is elementwise over vectors or tensors is its scalar function.
func.func @on_vectors(%v: vector<2x4xf32>, %scale: f32) -> vector<2x4xf32> {
  %ones = arith.constant dense<1.0> : vector<2x4xf32>
  %scales = vector.broadcast %scale : f32 to vector<2x4xf32>
  %r = vector.fma %v, %scales, %ones : vector<2x4xf32>
  return %r : vector<2x4xf32>
}
// run: @on_vectors(2.5, 4) == 11

func.func @on_tensors(%t: tensor<3xi16>) -> tensor<3xi1> {
  %limit = arith.constant dense<[-2, -2, -2]> : tensor<3xi16>
  %r = arith.cmpi slt, %t, %limit : tensor<3xi16>
  return %r : tensor<3xi1>
}
// run: @on_tensors(-3) == true
// run: @on_tensors(-2) == false
