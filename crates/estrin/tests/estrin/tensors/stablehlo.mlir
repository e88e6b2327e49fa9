// A broadcast along the first axis is NumPy's own.
// run: 2x3 3 => (2, 3) 3 6 11 6 12 20
// elementwise
func.func public @f(%x: tensor<2x3xf32>, %b: tensor<3xf32>) -> (tensor<2x3xf32> {jax.result_info = "result"}) {
  %0 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<2x3xf32>
  %2 = stablehlo.multiply %x, %1 : tensor<2x3xf32>
  %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32>
  %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
  %4 = stablehlo.add %2, %3 : tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// One along the last axis is not, and the shapes are then checked.
// run: 2x2 2 => (2, 2) 1 2 6 8
// fails: 3x2 3 => `x` must have the shape (2, 2), not (3, 2)
func.func @f(%x: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<2x2xf32> {
  %0 = stablehlo.broadcast_in_dim %b, dims = [0] : (tensor<2xf32>) -> tensor<2x2xf32>
  %1 = stablehlo.multiply %x, %0 : tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// A broadcast may also put the axes in another order.
// run: 2x3 => (3, 2, 2) 1 4 1 4 2 5 2 5 3 6 3 6
func.func @f(%x: tensor<2x3xf32>) -> tensor<3x2x2xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [2, 0] : (tensor<2x3xf32>) -> tensor<3x2x2xf32>
  return %0 : tensor<3x2x2xf32>
}

// A reduction counts each element of a broadcast, and its initial value once.
// run: 3 => (3,) 120 140 160
func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<3xf32>) -> tensor<20x3xf32>
  %c = stablehlo.constant dense<100.0> : tensor<f32>
  %1 = stablehlo.reduce(%0 init: %c) applies stablehlo.add across dimensions = [0] : (tensor<20x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// Unlike NumPy's, a maximum of no elements is its initial value.
// run: 2x0 => (2,) -inf -inf
func.func @f(%x: tensor<2x0xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %c) applies stablehlo.maximum across dimensions = [1] : (tensor<2x0xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// A sum keeps its type, and so wraps. Booleans add as `or`.
// run: 30 => () 209 | () True | () False
func.func @f(%x: tensor<30xf32>) -> (tensor<ui8>, tensor<i1>, tensor<i1>) {
  %u = stablehlo.convert %x : (tensor<30xf32>) -> tensor<30xui8>
  %z = stablehlo.constant dense<0> : tensor<ui8>
  %0 = stablehlo.reduce(%u init: %z) applies stablehlo.add across dimensions = [0] : (tensor<30xui8>, tensor<ui8>) -> tensor<ui8>
  %t = stablehlo.compare EQ, %x, %x, FLOAT : (tensor<30xf32>, tensor<30xf32>) -> tensor<30xi1>
  %f = stablehlo.constant dense<false> : tensor<i1>
  %1 = stablehlo.reduce(%t init: %f) applies stablehlo.add across dimensions = [0] : (tensor<30xi1>, tensor<i1>) -> tensor<i1>
  %2 = stablehlo.reduce(%t init: %f) applies stablehlo.xor across dimensions = [0] : (tensor<30xi1>, tensor<i1>) -> tensor<i1>
  return %0, %1, %2 : tensor<ui8>, tensor<i1>, tensor<i1>
}

// run: 2x3 => (3, 2) 1 4 2 5 3 6 | (6,) 1 4 2 5 3 6 | (1, 2) 4 6 | (2, 3) 3 2 1 6 5 4
func.func @f(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<6xf32>, tensor<1x2xf32>, tensor<2x3xf32>) {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.reshape %0 : (tensor<3x2xf32>) -> tensor<6xf32>
  %2 = stablehlo.slice %x [1:2, 0:3:2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
  %3 = stablehlo.reverse %x, dims = [1] : tensor<2x3xf32>
  return %0, %1, %2, %3 : tensor<3x2xf32>, tensor<6xf32>, tensor<1x2xf32>, tensor<2x3xf32>
}

// run: 2x2 => (3, 2) 9 9 2 9 4 9 | (2, 5) 1 2 0 1 2 3 4 0 1 2
func.func @f(%x: tensor<2x2xf32>) -> (tensor<3x2xf32>, tensor<2x5xf32>) {
  %c = stablehlo.constant dense<9.0> : tensor<f32>
  %0 = stablehlo.pad %x, %c, low = [1, -1], high = [0, 1], interior = [0, 0] : (tensor<2x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  %1 = stablehlo.iota dim = 1 : tensor<2x3xf32>
  %2:2 = stablehlo.optimization_barrier %x, %1 : tensor<2x2xf32>, tensor<2x3xf32>
  %3 = stablehlo.concatenate %2#0, %2#1, dim = 1 : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x5xf32>
  return %0, %3 : tensor<3x2xf32>, tensor<2x5xf32>
}

// A scalar may stand for a bound of `clamp`, and for the condition of `select`.
// run: 4 => (4,) 2 2 3 3 | (4,) 5+0j 20+0j 45+0j 80+0j
// elementwise
func.func @f(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xcomplex<f32>>) {
  %low = stablehlo.constant dense<2.0> : tensor<f32>
  %high = stablehlo.constant dense<3.0> : tensor<f32>
  %0 = stablehlo.clamp %low, %x, %high : (tensor<f32>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %p = stablehlo.compare  LT, %low, %high : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %1 = stablehlo.select %p, %0, %x : tensor<i1>, tensor<4xf32>
  %2 = stablehlo.add %x, %x : tensor<4xf32>
  %3 = stablehlo.complex %x, %2 : tensor<4xcomplex<f32>>
  %4 = chlo.conj %3 : tensor<4xcomplex<f32>> -> tensor<4xcomplex<f32>>
  %5 = stablehlo.multiply %3, %4 : tensor<4xcomplex<f32>>
  return %1, %5 : tensor<4xf32>, tensor<4xcomplex<f32>>
}

// The first of two greatest elements is taken.
// run: 2x3 => (2,) 4 6 | (2,) 1 0
func.func @f(%x: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %k = stablehlo.constant dense<[[0.0, 2.0, 1.0], [2.0, 0.0, 0.0]]> : tensor<2x3xf32>
  %y = stablehlo.add %x, %k : tensor<2x3xf32>
  %i = stablehlo.iota dim = 1 : tensor<2x3xi32>
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %first = stablehlo.constant dense<0> : tensor<i32>
  %r:2 = stablehlo.reduce(%y init: %least), (%i init: %first) across dimensions = [1] : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%m: tensor<i32>, %n: tensor<i32>)  {
    %2 = stablehlo.compare GT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %3 = stablehlo.compare NE, %a, %a, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.or %2, %3 : tensor<i1>
    %5 = stablehlo.compare EQ, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %6 = stablehlo.compare LT, %m, %n, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %7 = stablehlo.and %5, %6 : tensor<i1>
    %8 = stablehlo.or %4, %7 : tensor<i1>
    %9 = stablehlo.select %4, %a, %b : tensor<i1>, tensor<f32>
    %10 = stablehlo.select %8, %m, %n : tensor<i1>, tensor<i32>
    stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
  }
  return %r#0, %r#1 : tensor<2xf32>, tensor<2xi32>
}

// At 1 and 2, the derivative of digamma is 1.645 and 0.645.
// run: 2 => (2,) 2 1
// elementwise
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = stablehlo.constant dense<1.0> : tensor<f32>
  %n = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<f32>) -> tensor<2xf32>
  %0 = chlo.polygamma %n, %x : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  %1 = stablehlo.ceil %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}

// Older producers write attributes as dense tensors, and outside the properties.
// run: 2x3 => (3,) 4 10 18
func.func @f(%x: tensor<2x3xf32>) -> tensor<3xf32> {
  %one = "stablehlo.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %r = "stablehlo.reduce"(%x, %one) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %p = "stablehlo.multiply"(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%p) : (tensor<f32>) -> ()
  }) {dimensions = dense<0> : tensor<1xi64>} : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// fails: 3 => its body is not a sum
func.func @f(%x: tensor<3xf32>) -> tensor<f32> {
  %c = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %c) applies stablehlo.subtract across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// fails: 2x2 => cannot compile 'stablehlo.dot_general'
// fails: 2x2 => f.mlir:4:8
func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// Unlike NumPy's, a slice is not cut short.
// fails: 3 => `stablehlo.slice` cannot be compiled
func.func @f(%x: tensor<3xf32>) -> tensor<2xf32> {
  %0 = stablehlo.slice %x [1:4] : (tensor<3xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
