// Ops whose types break their relation.
%b, %i, %n, %x, %z, %v, %t = "my.values"() : () -> (i1, i32, index, f32, complex<f32>, vector<4xf32>, tensor<4xi32>)

  arith.addf %i, %i : i32
//^ 'arith.addf' needs floats, not 'i32'

  arith.addi %i, %n : i32
//               ^ '%n' is used as 'i32', but its type is 'index'

  "arith.addi"(%i, %n) : (i32, index) -> i32
//^ 'arith.addi' has an operand of type 'index' where 'i32' is needed

  "arith.addi"(%i) : (i32) -> i32
//^ 'arith.addi' must have 2 operands, not 1

  "arith.addi"(%i, %i) <{overflowFlags = 1}> : (i32, i32) -> i32
//^ 'arith.addi' has an invalid 'overflowFlags'

  "arith.andi"(%i, %i) <{isExact}> : (i32, i32) -> i32
//^ 'arith.andi' has no properties

  arith.cmpi olt, %i, %i : i32
//           ^ expected one of eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge

  "arith.cmpi"(%i, %i) : (i32, i32) -> i1
//^ 'arith.cmpi' needs a 'predicate'

  "arith.cmpf"(%v, %v) <{predicate = 1}> : (vector<4xf32>, vector<4xf32>) -> i1
//^ 'arith.cmpf' needs 'i1' in the shape of 'vector<4xf32>', not 'i1'

  arith.addui_extended %i, %i : i32, i32
//^ 'arith.addui_extended' needs 'i1' in the shape of 'i32', not 'i32'

  arith.select %i, %x, %x : i32, f32
//^ 'arith.select' needs 'i1' in the shape of 'f32', not 'i32'

  arith.extf %x : f32 to f16
//^ 'arith.extf' cannot turn 'f32' into 'f16': the result must be wider

  arith.trunci %n : index to i8
//^ 'arith.trunci' needs signless integers, not 'index'

  arith.sitofp %t : tensor<4xi32> to tensor<?xf32>
//^ 'arith.sitofp' cannot change the shape of 'tensor<4xi32>' to that of 'tensor<?xf32>'

  arith.bitcast %x : f32 to i64
//^ 'arith.bitcast' cannot turn 'f32' into 'i64': both must be equally wide

  arith.index_cast %i : i32 to i64
//^ 'arith.index_cast' cannot turn 'i32' into 'i64': exactly one must be 'index'

  arith.constant 1 : si8
//^ 'arith.constant' needs a signless integer, not 'si8'

  arith.constant dense<[1, 2]> : vector<[2]xi8>
//^ 'arith.constant' needs a splat for a scalable vector

  "arith.constant"() <{value = 1.0}> : () -> f32
//^ 'arith.constant' needs a value of its own type, 'f32'

  math.fpowi %v, %i : vector<4xf32>, i32
//^ 'math.fpowi' cannot change the shape of 'i32' to that of 'vector<4xf32>'

  complex.re %x : f32
//^ 'complex.re' needs complex floats, not 'f32'

  complex.bitcast %x : f32 to i32
//^ 'complex.bitcast' needs a complex and a real type of one width, not 'f32' and 'i32'

  complex.constant [1.0, 2.0] : complex<f32>
//^ 'complex.constant' has parts that do not make a 'complex<f32>'

  vector.fma %x, %x, %x : f32
//^ 'vector.fma' needs vectors

  vector.broadcast %v : vector<4xf32> to vector<4x8xf32>
//^ 'vector.broadcast' cannot turn 'vector<4xf32>' into 'vector<4x8xf32>'

  vector.shape_cast %v : vector<4xf32> to vector<[4]xf32>
//^ 'vector.shape_cast' cannot turn 'vector<4xf32>' into 'vector<[4]xf32>'

  vector.extract %v[4] : f32 from vector<4xf32>
//^ 'vector.extract' has the index 4, outside 'vector<4xf32>'

  vector.insert %x, %v[0, 0] : f32 into vector<4xf32>
//^ 'vector.insert' has more indices than 'vector<4xf32>' has dimensions

  vector.extract %v[%n] : vector<2xf32> from vector<4xf32>
//^ 'vector.extract' finds no 'vector<2xf32>' at this position in 'vector<4xf32>'

  vector.from_elements %x : vector<2xf32>
//^ 'vector.from_elements' needs an operand for each element of 'vector<2xf32>'

  vector.print %z : complex<f32>
//^ 'vector.print' cannot print 'complex<f32>'

  vector.print %x : f32 str "text"
//^ 'vector.print' takes a value or a string, not both

  vector.print str "text" punctuation <comma>
//^ 'vector.print' takes a string or punctuation, not both
