// Every builtin attribute.

"my.integers"() {a = [1, -1 : i1, 0xFF : i8, 255 : ui8, -128 : si8, 0 : i0, 1 : index, false],
  wide = [18446744073709551615, 18446744073709551615 : ui64, -1 : i1000,
    170141183460469231731687303715884105728 : i128]} : () -> ()

"my.floats"() {short = [1., 0.1 : f32, -2.5e-3, 1.0e999 : f16, 0.1 : bf16, 0x7FF8000000000001 : f64],
  long = [3.14159265 : f32, 123456789.0, 0.30000000000000004, 4.9e-324, 0.1 : f80, 0.1 : f128],
  small = [1.0e9 : f4E2M1FN, 500.0 : f8E4M3FN, -0.0 : f8E5M2FNUZ, 3.0 : f8E8M0FNU]} : () -> ()

"my.names"() {"a b" = "\00\ffé\"\\\n", c = @outer::@"in ner", d = unit, e = {z, y = f32},
  f = "typed" : i8, g = #my.attr<x> : i1, h = #my<"text">} : () -> ()

"my.dense"() {empty = dense<> : tensor<0x3xf32>, bits = dense<"0x05"> : tensor<3xi1>,
  hex = dense<"0x0000803F00000040"> : tensor<2xf32>, splat = dense<"0x2A"> : vector<4xi8>,
  complex = dense<[(1, 2), (3, -4)]> : tensor<2xcomplex<i8>>,
  strings = dense<[["a"], ["b"]]> : tensor<2x1x!my.string>} : () -> ()

"my.hex"() {many = dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6,
  7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3,
  4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0,
  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, -1, -2, -3, -4, -5]> : tensor<101xi5>} : () -> ()

"my.arrays"() {a = array<i1: true, false>, b = array<f64: 0.5>, c = array<i16>,
  d = sparse<[[0, 1], [1, 1]], [7, 8]> : tensor<2x2xi32>, e = sparse<> : vector<2xf32>,
  f = sparse<1, 2.0> : tensor<2x2xf16>} : () -> ()

"my.affine"() {a = affine_map<(i, j)[n] -> (2 + j + i, 3 * i * 2 - i, -(i + n), i - j * 4, n * i)>,
  b = affine_map<(i, j) -> ((i * 8 + j) floordiv 4, (i * 8 + j) mod 4, i * 6 ceildiv 3, -7 mod 3)>,
  c = affine_map<(i, j)[n] -> (i - (i floordiv n) * n, j + i - (i floordiv 4) * 4, i mod 8 mod 2)>,
  d = affine_set<(i)[n] : (i <= n, i * 2 == 6, i >= 0)>, e = affine_set<() : ()>} : () -> ()

"my.distinct"() {a = [distinct[7]<"x">, distinct[3]<>, distinct[7]<"x">]} : () -> ()

"my.known"() {a = #arith<fastmath<ninf, nnan>>, b = #arith.overflow<nuw, nsw>,
  c = #complex.number<:f32 1.0, -0.5>} : () -> ()

"my.resources"() {a = dense_resource<second> : tensor<1xi8>, b = dense_resource<first> : tensor<1xi8>} : () -> ()
{-#
  external_resources: {tool: {enabled: true, "the pipeline": "cse"}},
  dialect_resources: {builtin: {first: "0x01000000ab", second: "0x0400000002", unused: "0x0100000003"}}
#-}
