// Every builtin type.

func.func private @integers(i0, i1, si8, ui16777215, index, complex<si32>, none)

func.func private @floats(f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E3M4, f8E4M3, f8E4M3B11FNUZ, f8E4M3FN,
  f8E4M3FNUZ, f8E5M2, f8E5M2FNUZ, f8E8M0FNU, bf16, f16, tf32, f32, f64, f80, f128)

func.func private @shapes(vector<f32>, vector<2 x [4] x i8>, tensor<0x0xf32>, tensor<0xf32>,
  tensor<? x 2xvector<2xi1>>, tensor<*xcomplex<f64>>, tensor<4x!my.cell, {blocked = 2}>)

#shifted = affine_map<(i)[s] -> (i + s)>
func.func private @memrefs(memref<f32, 0>, memref<*xi8, 3>, memref<?xf32, #shifted, "shared">,
  memref<2x2xf32, affine_map<(i, j) -> (i, j)>>, memref<2xmemref<i1>, strided<[?], offset: -4>>,
  memref<2xf32, strided<[1], offset: 0>, 1 : i32>)

!bit = i1
func.func private @tuples(tuple<>, tuple<!bit, tuple<() -> (i1, i1)>>,
  tuple<i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, !bit>)

func.func private @opaque(!my.plain, !my<short<1>>, !my<"quoted >">, !my.arrow<(a) -> [{b}]>)
