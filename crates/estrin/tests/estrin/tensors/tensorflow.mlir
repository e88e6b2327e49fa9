// Operands broadcast as in NumPy, and the result's type is inferred.
// run: 2x1 3 => (2, 3) 2 3 4 3 4 5
// elementwise
func.func @f(%x: tensor<?x1xf32>, %y: tensor<3xf32>) -> tensor<*xf32> {
  %s = "tf.AddV2"(%x, %y) : (tensor<?x1xf32>, tensor<3xf32>) -> tensor<*xf32>
  %r = "tf.Abs"(%s) : (tensor<*xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// A dynamic size of 1 is stretched, and the sum then has the other operand's size.
// run: 3 3 => () 12
// run as written: 1 3 => () 9
// run as written: 3 1 => () 9
func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<f32> {
  %s = "tf.AddV2"(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %z = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %r = stablehlo.reduce(%s init: %z) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// The condition of the first `Select` picks rows, and that of `SelectV2` columns.
// run: 2x2 => (2, 2) 1 2 -3 -4 | (2, 2) 1 -2 3 -4
func.func @f(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %c = "tf.Const"() <{value = dense<[true, false]> : tensor<2xi1>}> : () -> tensor<2xi1>
  %n = "tf.Neg"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %a = "tf.Select"(%c, %x, %n) : (tensor<2xi1>, tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = "tf.SelectV2"(%c, %x, %n) : (tensor<2xi1>, tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %a, %b : tensor<2x2xf32>, tensor<2x2xf32>
}

// Each result has its own shape, even if no rank is known.
// run: 2 1x3 => (2,) 0 0 | (1, 3) 1 4 9
func.func @f(%x: tensor<*xf32>, %y: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %a = "tf.ZerosLike"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  %b = "tf.Square"(%y) : (tensor<*xf32>) -> tensor<*xf32>
  return %a, %b : tensor<*xf32>, tensor<*xf32>
}

// A function in a nested module, with a scalar constant and a cast.
// run: 2x2 => (2, 2) 0 1 1 2
// elementwise
module {
  module @inner {
    func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xui8> {
      %h = "tf.Const"() <{value = dense<0.5> : tensor<f32>}> : () -> tensor<f32>
      %p = "tf.Mul"(%x, %h) : (tensor<?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
      %r = func.call @narrow(%p) : (tensor<?x?xf32>) -> tensor<?x?xui8>
      return %r : tensor<?x?xui8>
    }
    func.func private @narrow(%x: tensor<?x?xf32>) -> tensor<?x?xui8> {
      %r = "tf.Cast"(%x) <{Truncate = false}> : (tensor<?x?xf32>) -> tensor<?x?xui8>
      return %r : tensor<?x?xui8>
    }
  }
}

// Without arguments, the result has the shape of the constants.
// run: => (2, 2) 11 21 12 22
func.func @main() -> tensor<*xi32> {
  %a = "tf.Const"() <{value = dense<[[1], [2]]> : tensor<2x1xi32>}> : () -> tensor<2x1xi32>
  %b = "tf.Const"() <{value = dense<[10, 20]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %r = "tf.AddV2"(%a, %b) : (tensor<2x1xi32>, tensor<2xi32>) -> tensor<*xi32>
  return %r : tensor<*xi32>
}

// fails: 2x2 => `tf.MatMul` cannot be compiled
// fails: 2x2 => f.mlir:4:8
func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = "tf.MatMul"(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// fails: 2 3 => its sizes of 2 and 3 do not broadcast
func.func @f(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<*xf32> {
  %r = "tf.Sub"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// fails: 2 => its result has elements of f32, not of f64
func.func @f(%x: tensor<2xf32>) -> tensor<2xf64> {
  %r = "tf.Sqrt"(%x) : (tensor<2xf32>) -> tensor<2xf64>
  return %r : tensor<2xf64>
}
