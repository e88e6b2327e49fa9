// Any width and any format folds.
// run: canonicalize test-convergence
func.func @g(%x: i256) -> (i256, i256, f80) {
  %big = arith.constant 340282366920938463463374607431768211456 : i256
  %a = arith.addi %big, %x : i256
  %b = arith.addi %a, %big : i256
  %zero = arith.subi %x, %x : i256
  %half = arith.constant 0.5 : f80
  %quarter = arith.mulf %half, %half : f80
  return %b, %zero, %quarter : i256, i256, f80
}
// unordered: arith.constant 680564733841876926926749214863536422912 : i256
// unordered: arith.constant 0 : i256
// unordered: arith.constant 2.500000e-01 : f80
// check: arith.addi %arg0
// nextln: return
// -----
// A dense constant folds by element, and a splat stays a splat.
// run: canonicalize
func.func @g() -> (tensor<2xf32>, tensor<1000000000xf32>) {
  %a = arith.constant dense<[4.0, 9.0]> : tensor<2xf32>
  %b = arith.constant dense<16.0> : tensor<1000000000xf32>
  %p = math.sqrt %a : tensor<2xf32>
  %q = math.sqrt %b : tensor<1000000000xf32>
  return %p, %q : tensor<2xf32>, tensor<1000000000xf32>
}
// check: dense<[2.000000e+00, 3.000000e+00]>
// nextln: dense<4.000000e+00>
// nextln: return
// -----
// A tensor of unknown size has no constants, and a scalar condition cannot be extended to a vector.
// run: canonicalize
func.func @g(%x: tensor<?xi32>, %c: i1) -> (tensor<?xi32>, vector<2xi8>) {
  %d = arith.subi %x, %x : tensor<?xi32>
  %zero = arith.constant dense<0> : vector<2xi8>
  %one = arith.constant dense<1> : vector<2xi8>
  %s = arith.select %c, %one, %zero : vector<2xi8>
  return %d, %s : tensor<?xi32>, vector<2xi8>
}
// check: arith.subi
// nextln: arith.select
// -----
// A constant does not leave an op that may be isolated, and an unknown op is never dead.
// run: canonicalize
func.func @g() {
  "other.region"() ({
    %unused = "other.value"() : () -> i32
    %k = arith.constant 7 : i32
    "other.use"(%k) : (i32) -> ()
  }) : () -> ()
  return
}
// check: "other.region"
// nextln: arith.constant 7
// nextln: "other.value"
// -----
// A graph region may have cycles.
// run: canonicalize test-convergence
%zero = arith.constant 0 : i32
%a = arith.addi %a, %zero : i32
"other.use"(%a, %late) : (i32, i32) -> ()
%late = arith.addi %zero, %zero : i32
// check: %0 = arith.addi %0, %c0_i32
// nextln: "other.use"(%0, %c0_i32)
// -----
// Constants that cannot be folded are not regrouped for ever.
// run: canonicalize test-convergence
func.func @g() -> tensor<i8> {
  %k = arith.constant dense_resource<blob> : tensor<i8>
  %a = arith.addi %k, %k : tensor<i8>
  %b = arith.addi %a, %k : tensor<i8>
  return %b : tensor<i8>
}
// check: arith.addi
// nextln: arith.addi
// -----
// run: canonicalize
func.func @g(%x: i32, %c: i1) -> (i32, i32, i32) {
  %poison = ub.poison : i32
  %sum = arith.addi %x, %poison : i32
  %chosen = arith.select %c, %sum, %x : i32
  %there = builtin.unrealized_conversion_cast %x : i32 to i64
  %back = builtin.unrealized_conversion_cast %there : i64 to i32
  return %sum, %chosen, %back : i32, i32, i32
}
// check: %0 = ub.poison
// nextln: return %0, %arg0, %arg0
// -----
// run: canonicalize
func.func @g(%x: f32) -> (vector<2xi8>, f32, f32) {
  %one = arith.constant 1 : i8
  %minus = arith.constant -2 : i8
  %row = vector.from_elements %one, %minus : vector<2xi8>
  %ones = vector.broadcast %one : i8 to vector<4xi8>
  %square = vector.shape_cast %ones : vector<4xi8> to vector<2x2xi8>
  %changed = vector.insert %row, %square[1] : vector<2xi8> into vector<2x2xi8>
  %last = vector.extract %changed[1] : vector<2xi8> from vector<2x2xi8>
  %all = vector.broadcast %x : f32 to vector<3xf32>
  %any = vector.extract %all[2] : f32 from vector<3xf32>
  %n = arith.negf %x : f32
  %with = vector.insert %n, %all[0] : f32 into vector<3xf32>
  %first = vector.extract %with[0] : f32 from vector<3xf32>
  return %last, %any, %first : vector<2xi8>, f32, f32
}
// check: %cst = arith.constant dense<[1, -2]>
// nextln: %0 = arith.negf
// nextln: return %cst, %arg0, %0
// -----
// log(exp(z)) is not z where the angle wraps.
// run: canonicalize
func.func @g(%z: complex<f32>) -> complex<f32> {
  %e = complex.exp %z : complex<f32>
  %l = complex.log %e : complex<f32>
  return %l : complex<f32>
}
// check: complex.log
// -----
// run: canonicalize max-iterations=1 test-convergence
// refused: `--canonicalize` did not settle in 1 rounds
%unused = arith.constant 0 : i32
// -----
// run: canonicalize top-down=false
// refused: `--canonicalize` does not offer `top-down=false`
// -----
// run: canonicalize region-simplify=aggressive
// refused: `--canonicalize` does not offer `region-simplify=aggressive`
