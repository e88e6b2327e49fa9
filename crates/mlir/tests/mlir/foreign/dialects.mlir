// Dialects that estrin does not know, with attributes that refer to aliases and distinct attributes.

#file = #llvm.di_file<"kernel.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[1]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#program = #llvm.di_subprogram<id = distinct[0]<>, compileUnit = #unit, scope = #file, name = "load", file = #file, subprogramFlags = Definition>
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

module attributes {gpu.container_module, my.id = distinct[2]<>, my.same = distinct[0]<>} {
  llvm.func @load(%p: !llvm.ptr, %v: vector<2x!llvm.ptr>) -> !llvm.struct<(f32, i8)> {
    %0 = llvm.load %p : !llvm.ptr -> !llvm.struct<(f32, i8)>
    llvm.return %0 : !llvm.struct<(f32, i8)>
  } loc(fused<#program>["kernel.c":1:1])

  gpu.module @device {
    func.func private @helper(memref<4xf32, #gpu.address_space<workgroup>>)
    func.func @caller(%m: memref<4xf32, #gpu.address_space<workgroup>>) {
      call @helper(%m) : (memref<4xf32, #gpu.address_space<workgroup>>) -> ()
      return
    }
  }

  func.func @kernel(%t: tensor<8xf32, #sparse>, %out: tensor<8xf32>, %m: memref<8xf32>, %i: index, %k: i32) -> tensor<8xf32> {
    %r = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        ins(%t : tensor<8xf32, #sparse>) outs(%out : tensor<8xf32>) {
    ^element(%x: f32, %old: f32):
      %y = math.tanh %x : f32
      linalg.yield %y : f32
    } -> tensor<8xf32>
    affine.for %j = 0 to 8 {
      %x = affine.load %m[%j floordiv 2] : memref<8xf32>
      %y = scf.execute_region -> f32 {
        cf.switch %k : i32, [default: ^done(%x : f32), 1: ^done(%x : f32)]
      ^done(%z: f32):
        scf.yield %z : f32
      }
      memref.store %y, %m[%i] : memref<8xf32>
    }
    return %r : tensor<8xf32>
  }
}
