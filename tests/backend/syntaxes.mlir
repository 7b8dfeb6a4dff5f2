// Each custom syntax once. test_syntaxes.py compares it with the generic form.
memref.global "private" constant @g : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64}
memref.global @u : memref<2xf32> = uninitialized
func.func @f(%i: index, %a: i32, %x: f32, %m: memref<4x?xf32>, %v: vector<4xf32>, %k: vector<4xi1>, %b: i1, %r: memref<64xi8>, %l: memref<16xf32>, %sh: memref<2xindex>) {
 %0 = arith.addi %a, %a overflow<nsw> : i32
 %1 = arith.addf %x, %x fastmath<fast> : f32
 %2 = arith.truncf %x to_nearest_even : f32 to f16
 %3:2 = arith.addui_extended %a, %a : i32, i1
 %4 = arith.divsi %a, %a exact : i32
 %5 = index.cmp slt(%i, %i)
 %6 = index.constant 3
 %7 = index.bool.constant true
 %8 = memref.alloca(%i) {alignment = 8} : memref<?xf32>
 %9 = memref.subview %m[%i, 1] [1, 5] [1, 2] : memref<4x?xf32> to memref<5xf32, strided<[2], offset: ?>>
 %10 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : memref<4x?xf32> to memref<?xf32>
 %11 = memref.expand_shape %l [[0, 1]] output_shape [4, 4] : memref<16xf32> into memref<4x4xf32>
 %12 = memref.collapse_shape %m [[0, 1]] : memref<4x?xf32> into memref<?xf32>
 %13 = memref.transpose %11 (i, j) -> (j, i) : memref<4x4xf32> to memref<4x4xf32, strided<[1, 4]>>
 %14 = memref.atomic_rmw maximumf %x, %l[%i] : (f32, memref<16xf32>) -> f32
 %15 = memref.generic_atomic_rmw %l[%i] : memref<16xf32> { ^bb0(%c: f32): memref.atomic_yield %c : f32 }
 %16 = memref.view %r[%i][%i] : memref<64xi8> to memref<?xf32>
 %17 = memref.assume_alignment %l, 16 : memref<16xf32>
 %18:4 = memref.extract_strided_metadata %l : memref<16xf32> -> memref<f32>, index, index, index
 %19 = vector.extract %v[%i] : f32 from vector<4xf32>
 %20 = vector.insert %x, %v[1] : f32 into vector<4xf32>
 %21 = vector.reduction <add>, %v, %x : vector<4xf32> into f32
 %22 = vector.shuffle %v, %v [0, 5] : vector<4xf32>, vector<4xf32>
 %23 = vector.transfer_read %l[%i], %x {in_bounds = [true]} : memref<16xf32>, vector<4xf32>
 vector.transfer_write %v, %l[%i], %k : vector<4xf32>, memref<16xf32>
 %24 = vector.constant_mask [2] : vector<4xi1>
 %25 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
 %26 = vector.maskedload %l[%i], %k, %v : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
 %27 = gpu.all_reduce add %x uniform {} : (f32) -> f32
 %28 = gpu.all_reduce %x { ^bb0(%p: f32, %q: f32): gpu.yield %p : f32 } : (f32) -> f32
 gpu.printf "a %d\n", %a : i32
 %t = gpu.wait async
 %29, %t2 = gpu.alloc async [%t] (%i) : memref<?xf32>
 %299 = gpu.alloc host_shared (%i) : memref<?xf32>
 gpu.memset %29, %x : memref<?xf32>, f32
 gpu.memcpy %29, %29 : memref<?xf32>, memref<?xf32>
 %30 = affine.for %j = max affine_map<(d0)[s0] -> (d0, s0)>(%i)[%i] to %i step 2 iter_args(%z = %x) -> f32 {
   %w = affine.load %m[%j + symbol(%i), %j * 2] : memref<4x?xf32>
   affine.store %w, %l[3] : memref<16xf32>
   affine.if affine_set<(d0) : (d0 - 1 >= 0, d0 == 3)>(%j) { }
   affine.yield %w : f32
 }
 %31 = scf.index_switch %i -> f32 case 2 { scf.yield %x : f32 } default { scf.yield %x : f32 }
 %32 = scf.execute_region -> f32 { scf.yield %x : f32 }
 %33:2 = affine.delinearize_index %i into (%i, 4) : index, index
 %34 = affine.linearize_index disjoint [%i, %i] by (2, %i) : index
 %35 = math.clampf %x to [%x, %x] : f32
 %36:2 = math.sincos %x : f32
 %37 = math.fpowi %x, %a : f32, i32
 %38:4 = vector.to_elements %v : vector<4xf32>
 %39 = ub.poison : f32
 %40 = vector.load %l[%i] {alignment = 16} : memref<16xf32>, vector<4xf32>
 %41 = scf.parallel (%p) = (%i) to (%i) step (%i) init (%x) -> f32 { scf.reduce(%x : f32) { ^bb0(%e: f32, %f: f32): scf.reduce.return %e : f32 } }
 memref.prefetch %l[%i], write, locality<2>, data : memref<16xf32>
 %75 = vector.outerproduct %v, %v : vector<4xf32>, vector<4xf32>
 %76 = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %75, %v, %v : vector<4x4xf32>, vector<4xf32> into vector<4xf32>
 %77 = vector.multi_reduction <maxnumf>, %75, %v [1] : vector<4x4xf32> to vector<4xf32>
 %78 = vector.transpose %75, [1, 0] : vector<4x4xf32> to vector<4x4xf32>
 %79:2 = vector.scan <add>, %75, %v {inclusive = true, reduction_dim = 1} : vector<4x4xf32>, vector<4xf32>
 %80 = vector.mask %k, %v { vector.yield %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
 %81 = vector.expandload %l[%i], %k, %v : memref<16xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
 %82 = vector.type_cast %l : memref<16xf32> to memref<vector<16xf32>>
 %83:2 = gpu.shuffle xor %x, %a, %a : f32
 %84 = gpu.subgroup_reduce add %x uniform cluster(size = 4, stride = 2) : (f32) -> f32
 %85 = gpu.subgroup_reduce maxsi %a : (i32) -> i32
 %86 = gpu.lane_id upper_bound 32
 %87 = gpu.subgroup_id : index
 %88:2 = gpu.rotate %x, 1, 16 : f32
 %89 = gpu.subgroup_broadcast %x, specific_lane %a : f32
 %90 = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
 %91 = complex.create %x, %x : complex<f32>
 %92 = complex.mul %90, %91 fastmath<contract> : complex<f32>
 %93 = complex.abs %92 : complex<f32>
 %94 = complex.eq %90, %91 : complex<f32>
 scf.forall (%p, %q) in (4, %i) { gpu.barrier } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
 scf.forall (%p) = (1) to (%i) step (2) { gpu.barrier }
 %95 = affine.parallel (%p, %q) = (0, max(%i, 2)) to (min(symbol(%i), 7), 10) step (1, 2) reduce ("addf") -> f32 { affine.yield %x : f32 }
 cf.assert %b, "no"
 cf.switch %a : i32, [ default: ^a(%a : i32), 42: ^a(%a : i32), -1: ^b ]
^a(%y: i32):
 return
^b:
 return
}
