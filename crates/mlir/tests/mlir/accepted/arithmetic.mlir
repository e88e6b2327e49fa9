// One op for each form that a type relation has, on scalars, vectors and tensors.

func.func @flags(%i: i32, %x: f32, %h: f4E2M1FN, %scale: f8E8M0FNU) {
  %0 = arith.addi %i, %i overflow<nuw, nsw> {note} : i32
  %1 = arith.shrsi %i, %i exact : i32
  %2 = arith.trunci %i overflow<nsw> : i32 to i8
  %3 = arith.mulf %x, %x fastmath<ninf, nnan> : f32
  %4 = arith.negf %x fastmath<reassoc,nnan,ninf,nsz,arcp,contract,afn> : f32
  %5 = math.exp %x fastmath<none> : f32
  %6 = math.exp %x {fastmath = #arith.fastmath<afn>} : f32
  %7 = math.isnan %x {fastmath = #arith.fastmath<fast>, z} : f32
  %8 = arith.truncf %x toward_zero fastmath<contract> : f32 to bf16
  %9 = arith.scaling_extf %h, %scale : f4E2M1FN, f8E8M0FNU to f32
  %10 = arith.scaling_truncf %x, %scale upward : f32, f8E8M0FNU to f4E2M1FN
  return
}

func.func @inferred(%v: vector<2x[4]xf32>, %t: tensor<?x3xi64, "sparse">, %u: tensor<*xf16>, %b: i1) {
  %less = arith.cmpf "olt", %v, %v fastmath<nnan> : vector<2x[4]xf32>
  %same = arith.cmpi eq, %t, %t : tensor<?x3xi64, "sparse">
  %finite = math.isfinite %u : tensor<*xf16>
  %0 = arith.select %less, %v, %v : vector<2x[4]xi1>, vector<2x[4]xf32>
  %1 = arith.select %same, %t, %t : tensor<?x3xi1, "sparse">, tensor<?x3xi64, "sparse">
  %2 = arith.select %b, %finite, %finite : tensor<*xi1>
  %3 = math.clampf %u to [%u, %u] : tensor<*xf16>
  %4 = math.fma %v, %v, %0 : vector<2x[4]xf32>
  return
}

func.func @pairs(%i: i8, %x: f64) -> (i1, i8, f64) {
  %a:2 = arith.addui_extended %i, %i : i8, i1
  %b, %c = arith.mulsi_extended %a#0, %i : i8
  %d:2 = arith.mului_extended %b, %c : i8
  %e:2 = math.sincos %x : f64
  %f = math.fpowi %e#1, %i : f64, i8
  return %a#1, %d#1, %f : i1, i8, f64
}

func.func @casts(%m: memref<?xi32>, %i: index, %v: vector<f32>) {
  %0 = arith.index_cast %m : memref<?xi32> to memref<?xindex>
  %1 = arith.bitcast %m : memref<?xi32> to memref<?xf32>
  %2 = arith.index_castui %i : index to i1
  %3 = arith.fptoui %v : vector<f32> to vector<i7>
  %4:2 = builtin.unrealized_conversion_cast %i, %v : index, vector<f32> to i64, !my.type
  %5 = ub.poison : vector<4xi32>
  return
}

func.func @complex(%x: f32, %n: i32) -> i64 {
  %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %z = complex.create %x, %x : complex<f32>
  %w = complex.mul %z, %i fastmath<fast> : complex<f32>
  %r = complex.abs %w : complex<f32>
  %e = complex.neq %z, %w : complex<f32>
  %p = complex.powi %z, %n : complex<f32>, i32
  %b = complex.bitcast %p : complex<f32> to i64
  return %b : i64
}

func.func @constants() {
  %0 = arith.constant 255 : i8
  %1 = arith.constant -1 : i8
  %2 = arith.constant 7 : index
  %3 = arith.constant 1 : i1
  %4 = arith.constant {note} 0.1 : f16
  %5 = arith.constant 0x10000000000000000 : i100
  %6 = arith.constant dense<[true, true]> : vector<2xi1>
  %7 = arith.constant dense<-0.0> : vector<[4]xf64>
  %8 = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xindex>
  %9 = arith.constant dense<(1.0, 2.0)> : tensor<3xcomplex<f32>>
  return
}

func.func @vectors(%x: f32, %i: index) {
  %row = vector.from_elements %x, %x : vector<2xf32>
  %grid = vector.broadcast %row : vector<2xf32> to vector<3x2xf32>
  %one = vector.extract %grid[%i, 1] : f32 from vector<3x2xf32>
  %boxed = vector.extract %row[0] : vector<1xf32> from vector<2xf32>
  %next = vector.insert %row, %grid[-1] : vector<2xf32> into vector<3x2xf32>
  %flat = vector.shape_cast %next : vector<3x2xf32> to vector<6xf32>
  %sum = vector.fma %flat, %flat, %flat : vector<6xf32>
  vector.print %sum : vector<6xf32> punctuation <no_punctuation>
  vector.print punctuation <newline> str "\ttext"
  vector.print
  return
}
