// run: canonicalize
// A gradient is rounded once. Step by step, in either of its forms, this would be 2.9997306.
// check: dense<2.99973035> : tensor<f32>
// not: tf.
func.func @gradient() -> tensor<f32> {
  %y = "tf.Const"() <{value = dense<0x3C1B4C70> : tensor<f32>}> : () -> tensor<f32>
  %dy = arith.constant dense<3.0> : tensor<f32>
  %r = "tf.TanhGrad"(%y, %dy) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
// -----
// run: canonicalize
// Operands broadcast, in a float of 8 bits too. The users still get the type that they had.
// check: "tf.Const"() <{value = dense<[[5.000000e-01, 1.500000e+00], [2.500000e-01, 7.500000e-01]]> : tensor<2x2xf8E5M2>}>
// nextln: tensor.cast %0 : tensor<2x2xf8E5M2> to tensor<*xf8E5M2>
// nextln: return
func.func @broadcast() -> tensor<*xf8E5M2> {
  %y = "tf.Const"() <{value = dense<[[1.0], [2.0]]> : tensor<2x1xf8E5M2>}> : () -> tensor<2x1xf8E5M2>
  %dy = "tf.Const"() <{value = dense<[1.0, 3.0]> : tensor<2xf8E5M2>}> : () -> tensor<2xf8E5M2>
  %r = "tf.SqrtGrad"(%y, %dy) : (tensor<2x1xf8E5M2>, tensor<2xf8E5M2>) -> tensor<*xf8E5M2>
  return %r : tensor<*xf8E5M2>
}
// -----
// run: canonicalize
// A splat is not written out.
// check: dense<2.000000e+00> : tensor<1000000000xf16>
func.func @splat() -> tensor<1000000000xf16> {
  %x = "tf.Const"() <{value = dense<4.0> : tensor<1000000000xf16>}> : () -> tensor<1000000000xf16>
  %r = "tf.Sqrt"(%x) : (tensor<1000000000xf16>) -> tensor<1000000000xf16>
  return %r : tensor<1000000000xf16>
}
// -----
// run: canonicalize
// Types are refined along a chain. An op that may have effects stays, though it is unused.
// check: "tf.Sqrt"(%arg0) {device = "a"} : (tensor<?x1xf32>) -> tensor<?x1xf32>
// nextln: "tf.Less"(%0, %arg1) : (tensor<?x1xf32>, tensor<4xf32>) -> tensor<?x4xi1>
// nextln: tensor.cast
// nextln: "tf.RandomUniform"
func.func @refined(%x: tensor<?x1xf32>, %y: tensor<4xf32>) -> tensor<*xi1> {
  %s = "tf.Sqrt"(%x) {device = "a"} : (tensor<?x1xf32>) -> tensor<*xf32>
  %r = "tf.Less"(%s, %y) : (tensor<*xf32>, tensor<4xf32>) -> tensor<*xi1>
  %u = "tf.RandomUniform"() : () -> tensor<*xf32>
  return %r : tensor<*xi1>
}
// -----
// run: legalize-to-math
// A scalar constant takes the other operand's shape, and two dynamic sizes are checked.
// check: tensor.splat
// nextln: arith.mulf %arg0, %splat : tensor<?xf32>
// check: cf.assert
// nextln: arith.addf
// not: linalg
func.func @dynamic(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c = "tf.Const"() <{value = dense<0.5> : tensor<f32>}> : () -> tensor<f32>
  %p = "tf.Mul"(%x, %c) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  %r = "tf.AddV2"(%p, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
// -----
// run: legalize-to-math
// check: linalg.generic
// nextln: ^bb0(%in: complex<f32>, %out: complex<f32>):
// nextln: complex.log %in
// not: chlo
// not: estrin
func.func @complex(%z: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %l = stablehlo.log %z : tensor<4xcomplex<f32>>
  %r = chlo.asin %l : tensor<4xcomplex<f32>> -> tensor<4xcomplex<f32>>
  return %r : tensor<4xcomplex<f32>>
}
// -----
// run: legalize-to-math
// Without a rank there is no constant, and no telling whether operands broadcast.
// check: math.sqrt %arg0 : tensor<*xf32>
// nextln: "tf.Reciprocal"
// nextln: "tf.AddV2"
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %s = "tf.Sqrt"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  %q = "tf.Reciprocal"(%s) : (tensor<*xf32>) -> tensor<*xf32>
  %r = "tf.AddV2"(%q, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}
