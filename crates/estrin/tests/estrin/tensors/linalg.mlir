// run: 2x3 1x3 => (2, 3) 2 4 6 5 7 9
// elementwise
#all = affine_map<(i, j) -> (i, j)>
func.func @f(%x: tensor<?x3xf32>, %b: tensor<1x3xf32>) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x3xf32>
  %e = tensor.empty(%n) : tensor<?x3xf32>
  %r = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (0, j)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %b : tensor<?x3xf32>, tensor<1x3xf32>) outs(%e : tensor<?x3xf32>) {
  ^bb0(%p: f32, %q: f32, %out: f32):
    %s = arith.addf %p, %q : f32
    linalg.yield %s : f32
  } -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// A reduction starts from its output, which may be laid out in any order.
// run: 2x2 2x3 => (3, 2) 109 119 112 126 115 133
// fails: 2x1 2x3 => the arguments' shapes do not agree as `linalg.generic` needs
func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x3xf32>) -> tensor<3x?xf32> {
  %c0 = arith.constant 0 : index
  %start = arith.constant 100.0 : f32
  %n = tensor.dim %a, %c0 : tensor<?x?xf32>
  %e = tensor.empty(%n) : tensor<3x?xf32>
  %o = linalg.fill ins(%start : f32) outs(%e : tensor<3x?xf32>) -> tensor<3x?xf32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction", "parallel"],
      indexing_maps = [affine_map<(i, k, j) -> (i, k)>, affine_map<(i, k, j) -> (k, j)>, affine_map<(i, k, j) -> (j, i)>]}
      ins(%a, %b : tensor<?x?xf32>, tensor<?x3xf32>) outs(%o : tensor<3x?xf32>) {
  ^bb0(%p: f32, %q: f32, %sum: f32):
    %m = arith.mulf %p, %q : f32
    %s = arith.addf %sum, %m : f32
    linalg.yield %s : f32
  } -> tensor<3x?xf32>
  return %r : tensor<3x?xf32>
}

// A mean over a dynamic axis, taken from each row.
// run: 2x3 => (2, 3) -1 0 1 -1 0 1
#all = affine_map<(i, j) -> (i, j)>
func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %z = tensor.splat %zero[%m] : tensor<?xf32>
  %s = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%z : tensor<?xf32>) dimensions = [1]
  %k = tensor.expand_shape %s [[0, 1]] output_shape [%m, 1] : tensor<?xf32> into tensor<?x1xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%k : tensor<?x1xf32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%sum: f32, %own: f32):
    %i = arith.index_cast %n : index to i64
    %count = arith.sitofp %i : i64 to f32
    %mean = arith.divf %sum, %count : f32
    %d = arith.subf %own, %mean : f32
    linalg.yield %d : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// One op may both map and reduce. `maxnumf` skips the NaNs, which are in the first row and column.
// run: 2x2 => (2, 2) nan nan nan 4 | (2,) nan 4
#all = affine_map<(i, j) -> (i, j)>
func.func @f(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>) {
  %nan = arith.constant 0x7FC00000 : f32
  %o = tensor.splat %nan : tensor<2xf32>
  %r:2 = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      outs(%x, %o : tensor<2x2xf32>, tensor<2xf32>) {
  ^bb0(%own: f32, %most: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %p = arith.muli %i, %j : index
    %c0 = arith.constant 0 : index
    %edge = arith.cmpi eq, %p, %c0 : index
    %v = arith.select %edge, %nan, %own : f32
    %m = arith.maxnumf %v, %most : f32
    linalg.yield %v, %m : f32, f32
  } -> (tensor<2x2xf32>, tensor<2xf32>)
  return %r#0, %r#1 : tensor<2x2xf32>, tensor<2xf32>
}

// run: 2x2 => (4,) 1 2 3 4 | (2, 2) 1 2 3 4 | (2, 1) 3 3
func.func @f(%x: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?x2xf32>, tensor<2x1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %n = tensor.dim %flat, %c0 : tensor<?xf32>
  %half = arith.divui %n, %c2 : index
  %pairs = tensor.expand_shape %flat [[0, 1]] output_shape [%half, 2] : tensor<?xf32> into tensor<?x2xf32>
  %e = tensor.extract %x[%c1, %c0] : tensor<?x?xf32>
  %t = tensor.from_elements %e, %e : tensor<2x1xf32>
  return %flat, %pairs, %t : tensor<?xf32>, tensor<?x2xf32>, tensor<2x1xf32>
}

// A loop over tensors, with a constant as `--math-approximate` makes them.
// run: 3 => (3,) 8 16 24
// elementwise
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %two = arith.constant 2.0 : f32
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%y = %x) -> tensor<?xf32> {
    %n = tensor.dim %y, %c0 : tensor<?xf32>
    %t = tensor.splat %two[%n] : tensor<?xf32>
    %p = arith.mulf %y, %t : tensor<?xf32>
    scf.yield %p : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// What a loop carries has all its elements, even if they stay equal.
// run: 3 => (3,) 4 4 4 | () 6
func.func @f(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %twos = arith.constant dense<2.0> : tensor<3xf32>
  %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%y = %twos) -> tensor<3xf32> {
    %unused = arith.mulf %y, %x : tensor<3xf32>
    %p = arith.mulf %y, %y : tensor<3xf32>
    scf.yield %p : tensor<3xf32>
  }
  %o = arith.constant dense<0.0> : tensor<f32>
  %s = linalg.reduce { arith.addf } ins(%x : tensor<3xf32>) outs(%o : tensor<f32>) dimensions = [0]
  return %r, %s : tensor<3xf32>, tensor<f32>
}

// A branch on a size, as TOSA's broadcasts have.
// run: 1 => (1,) -1
// run: 2 => (2,) 1 2
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %one = arith.cmpi eq, %n, %c1 : index
  %r = scf.if %one -> tensor<?xf32> {
    %g = linalg.generic {indexing_maps = [affine_map<(i) -> (0)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
    ^bb0(%first: f32, %out: f32):
      %m = arith.negf %first : f32
      linalg.yield %m : f32
    } -> tensor<?xf32>
    scf.yield %g : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// run: 2 => (2,) 1.5 -4
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense_resource<weights> : tensor<2xf32>
  %r = arith.mulf %x, %w : tensor<2xf32>
  return %r : tensor<2xf32>
}
{-# dialect_resources: { builtin: { weights: "0x040000000000C03F000000C0" } } #-}

// fails: 4 2 => its map (d0, d1) -> (d0 + d1) is not a projected permutation
func.func @f(%x: tensor<4xf32>, %k: tensor<2xf32>) -> tensor<3xf32> {
  %o = arith.constant dense<0.0> : tensor<3xf32>
  %r = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, j) -> (i + j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>]}
      ins(%x, %k : tensor<4xf32>, tensor<2xf32>) outs(%o : tensor<3xf32>) {
  ^bb0(%p: f32, %q: f32, %sum: f32):
    linalg.yield %p : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// A term that depends on the total so far is no reduction.
// fails: 4 => its body is not a sum
func.func @f(%x: tensor<4xf32>) -> tensor<f32> {
  %o = arith.constant dense<1.0> : tensor<f32>
  %r = linalg.reduce ins(%x : tensor<4xf32>) outs(%o : tensor<f32>) dimensions = [0] (%p: f32, %sum: f32) {
    %m = arith.mulf %p, %sum : f32
    %s = arith.addf %sum, %m : f32
    linalg.yield %s : f32
  }
  return %r : tensor<f32>
}

// fails: 4 => what a loop or a branch computes can be used there only element by element
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%y = %x) -> tensor<4xf32> {
    %b = stablehlo.reverse %y, dims = [0] : tensor<4xf32>
    scf.yield %b : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
