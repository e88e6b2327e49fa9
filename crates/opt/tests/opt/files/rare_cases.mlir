// A scalar needs no select: the branch is its own.
// run: math-approximate rare-cases=branch
// ulps: 1
func.func @f(%x: f32, %y: f64, %h: f16) -> (f32, f64, f16) {
  %a = math.exp %x : f32
  %b = math.sin %y : f64
  %c = math.log %h : f16
  return %a, %b, %c : f32, f64, f16
}
// not: arith.select
// check: scf.if
// not: estrin.
// not: vector.
// check: return
// -----
// The lanes that are not rare keep their usual values. Equal ops share one branch.
// run: math-approximate accuracy=fast rare-cases=branch
func.func @g(%x: vector<8xf32>) -> (vector<8xf32>, vector<8xf32>) {
  %a = math.exp %x : vector<8xf32>
  %b = math.exp %x : vector<8xf32>
  return %a, %b : vector<8xf32>, vector<8xf32>
}
// regex: V=%\d+
// check: $(any=$V) = "vector.reduction"($(mask=$V)) <{kind = #vector.kind<or>}>
// nextln: $(y=$V) = scf.if $any
// check: $(merged=$V) = arith.select $mask, $V, $(usual=$V)
// nextln: scf.yield $merged
// nextln: } else {
// nextln: scf.yield $usual
// not: scf.if
// check: return $y, $y
// -----
// Upstream reduces one dimension, which may be scalable.
// run: math-approximate rare-cases=branch
func.func @g(%x: vector<2x3xf32>, %y: vector<f32>, %z: vector<[4]xf32>) -> (vector<2x3xf32>, vector<f32>, vector<[4]xf32>) {
  %a = math.exp %x : vector<2x3xf32>
  %b = math.exp %y : vector<f32>
  %c = math.exp %z : vector<[4]xf32>
  return %a, %b, %c : vector<2x3xf32>, vector<f32>, vector<[4]xf32>
}
// check: vector<2x3xi1> to vector<6xi1>
// nextln: (vector<6xi1>) -> i1
// check: vector<i1> to vector<1xi1>
// nextln: (vector<1xi1>) -> i1
// check: (vector<[4]xi1>) -> i1
// -----
// These stay straight-line.
// run: math-approximate rare-cases=branch
func.func @g(%x: tensor<?xf32>, %y: vector<2x[4]xf32>) -> (tensor<?xf32>, vector<2x[4]xf32>) {
  %a = math.exp %x : tensor<?xf32>
  %b = math.exp %y : vector<2x[4]xf32>
  return %a, %b : tensor<?xf32>, vector<2x[4]xf32>
}
// not: scf.if
// not: estrin.
// not: math.exp
// check: return
// -----
// A constant base is no rare case, so only the range of the result is tested.
// run: math-approximate rare-cases=branch
func.func @g(%y: vector<4xf32>) -> vector<4xf32> {
  %x = arith.constant dense<3.0> : vector<4xf32>
  %a = math.powf %x, %y : vector<4xf32>
  return %a : vector<4xf32>
}
// not: "vector.reduction"(%cst
// check: return
