// Types and attributes that are malformed.

  !t = i16777216
//     ^ an integer has at most 16777215 bits

  !t = vector<0xf32>
//            ^ a vector's sizes must be positive

  !t = vector<?xf32>
//            ^ expected a type

  !t = vector<[4xf32>
//              ^ expected ']'

  !t = vector<2xcomplex<f32>>
//              ^ a vector cannot hold 'complex<f32>'

  !t = tensor<9223372036854775808xf32>
//            ^ this size is too large

  !t = tensor<2xtensor<f32>>
//              ^ a tensor cannot hold 'tensor<f32>'

  !t = tensor<*xf32, 1>
//                   ^ an unranked tensor cannot have an encoding

  !t = memref<2xf32, strided<[1, 1]>>
//                   ^ this layout does not have the memref's rank

  !t = memref<2xf32, 1, 2>
//                    ^ expected '>'

  !t = memref<2xf32, f32>
//                   ^ expected a layout or a memory space

  !t = complex<index>
//             ^ a complex number cannot hold 'index'

  #a = #my.attr<(]>
//     ^ the brackets after this are not balanced

  #a = 256 : i8
//     ^ this is out of range for 'i8'

  #a = -1 : ui8
//     ^ this is out of range for 'ui8'

  #a = 128 : si8
//     ^ this is out of range for 'si8'

  #a = 1 : f32
//     ^ a decimal integer is not a value of 'f32'

  #a = 0x10000 : f16
//     ^ these are too many bits for 'f16'

  #a = 1.5 : i32
//     ^ this is not a value of 'i32'

  #a = dense<[1, 2]> : tensor<3xi32>
//           ^ this does not have the shape of 'tensor<3xi32>'

  #a = dense<[[1], [2, 3]]> : tensor<2x2xi32>
//                 ^ this differs in shape from the first item

  #a = dense<1> : tensor<?xi32>
//                ^ expected a vector, tensor or memref whose sizes are all known

  #a = dense<"0x010203"> : tensor<2xi8>
//           ^ this is not the size of 'tensor<2xi8>'

  #a = dense<true> : tensor<2xi8>
//           ^ this is not a value of 'i8'

  #a = sparse<[[2]], [1]> : tensor<2xi8>
//            ^ an index is outside the shape

  #a = array<i3: 1>
//           ^ expected 'i1', or an integer or float of whole bytes

  #a = [distinct[0]<1>, distinct[0]<2>]
//                              ^ distinct[0] had another value before

  #a = affine_map<(i, j) -> (i * j)>
//                             ^ this is not affine: expected a constant or a symbol on the right

  #a = affine_map<(i) -> (j)>
//                        ^ 'j' is not defined

  #a = affine_set<(i) : (i > 0)>
//                           ^ expected '>=', '<=' or '=='

  #a = #arith.fastmath<quick>
//                     ^ expected one of none, fast, reassoc, nnan, ninf, nsz, arcp, contract, afn
