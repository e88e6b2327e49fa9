func.func @tensors(%x: tensor<?x4xf32>, %f: f32, %n: index, %z: tensor<f32>) {
  %d = tensor.dim {my.a} %x, %n : tensor<?x4xf32>
  %s = tensor.splat %f[%d] {my.a} : tensor<?x4xf32>
  %t = tensor.splat %f : tensor<4xf32>
  %e = tensor.empty(%d) {my.a} : tensor<?x4xf32>
  %k = tensor.cast %e {my.a} : tensor<?x4xf32> to tensor<*xf32>
  %w = tensor.expand_shape %z [] output_shape [1, 1] {my.a} : tensor<f32> into tensor<1x1xf32>
  %u = tensor.expand_shape %x [[0, 1], [2]] output_shape [%n, 2, 4] : tensor<?x4xf32> into tensor<?x2x4xf32>
  %c = tensor.collapse_shape %x [[0, 1]] {my.a} : tensor<?x4xf32> into tensor<?xf32>
  %v = tensor.extract %x[%n, %d] {my.a} : tensor<?x4xf32>
  %a = tensor.from_elements %v, %f {my.a} : tensor<2xf32>
  %ok = arith.cmpi eq, %n, %d : index
  cf.assert %ok, "sizes \"differ\"" {my.a}
  return
}

func.func @generics(%x: tensor<?x4xf32>, %y: tensor<4xf32>, %m: memref<4xf32>, %f: f32) {
  %l = linalg.fill {my.a} ins(%f : f32) outs(%x : tensor<?x4xf32>) -> tensor<?x4xf32>
  linalg.fill ins(%f : f32) outs(%m : memref<4xf32>)
  %g:2 = linalg.generic {doc = "two", library_call = "both", iterator_types = ["reduction", "parallel"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (j)>]}
      ins(%x, %f : tensor<?x4xf32>, f32) outs(%y, %y : tensor<4xf32>, tensor<4xf32>) attrs = {my.a} {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32):
    %i = linalg.index 1 {my.a} : index
    linalg.yield %a, %b {my.a} : f32, f32
  } -> (tensor<4xf32>, tensor<4xf32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%m : memref<4xf32>) {
  ^bb0(%o: f32):
    linalg.yield %f : f32
  }
  return
}

func.func @reductions(%x: tensor<4x8xf32>, %i: tensor<4xf32>) -> tensor<4xf32> {
  %a = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%i : tensor<4xf32>) dimensions = [1] {my.a}
  %b = linalg.reduce { arith.mulf {fastmath = #arith.fastmath<fast>} } ins(%x : tensor<4x8xf32>) outs(%i : tensor<4xf32>) dimensions = [1]
  %c:2 = linalg.reduce ins(%x, %x : tensor<4x8xf32>, tensor<4x8xf32>) outs(%a, %b : tensor<4xf32>, tensor<4xf32>) dimensions = [1]
    (%p: f32, %q: f32, %r: f32, %s: f32) {
      linalg.yield %p, %q : f32, f32
    }
  return %c#1 : tensor<4xf32>
}
