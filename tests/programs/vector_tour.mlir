memref.global @grid : memref<3x4xf32> = dense<[[0.5, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0], [8.0, 9.0, 10.0, 11.0]]>
memref.global @row : memref<8xi32> = dense<[10, 11, 12, 13, 14, 15, 16, 17]>

func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(memref<*xi32>)

func.func @lanes() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = arith.constant dense<[1, -2, 300, 4]> : vector<4xi32>
  %b = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %nine = arith.constant 9 : i32
  %nines = vector.broadcast %nine : i32 to vector<4xi32>
  %less = arith.cmpi ult, %a, %nines : vector<4xi32>
  vector.print %less : vector<4xi1>
  %chosen = arith.select %less, %a, %nines : vector<4xi1>, vector<4xi32>
  vector.print %chosen : vector<4xi32>
  %big = arith.constant dense<2000000000> : vector<4xi32>
  %low, %high = arith.mulsi_extended %a, %big : vector<4xi32>
  vector.print %low : vector<4xi32>
  vector.print %high : vector<4xi32>
  %nibbles = arith.trunci %a : vector<4xi32> to vector<4xi4>
  %bytes = vector.bitcast %nibbles : vector<4xi4> to vector<2xi8>
  vector.print %bytes : vector<2xi8>
  %halves = vector.bitcast %a : vector<4xi32> to vector<8xi16>
  vector.print %halves : vector<8xi16>
  %turned = vector.transpose %b, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %turned : vector<3x2xi32>
  %flat = vector.shape_cast %turned : vector<3x2xi32> to vector<6xi32>
  %mixed = vector.shuffle %flat, %a [7, 0, 5] : vector<6xi32>, vector<4xi32>
  %put = vector.insert %mixed, %b[1] : vector<3xi32> into vector<2x3xi32>
  vector.print %put : vector<2x3xi32>
  vector.print %b : vector<2x3xi32>
  %lane = vector.extract %b[1, %c2] : i32 from vector<2x3xi32>
  %changed = vector.insert %lane, %a[%c1] : i32 into vector<4xi32>
  vector.print %changed : vector<4xi32>
  %slice = vector.extract_strided_slice %a {offsets = [1], sizes = [2], strides = [1]} : vector<4xi32> to vector<2xi32>
  %patched = vector.insert_strided_slice %slice, %b {offsets = [1, 1], strides = [1]} : vector<2xi32> into vector<2x3xi32>
  vector.print %patched : vector<2x3xi32>
  %zipped = vector.interleave %a, %nines : vector<4xi32> -> vector<8xi32>
  vector.print %zipped : vector<8xi32>
  %even, %odd = vector.deinterleave %a : vector<4xi32> -> vector<2xi32>
  vector.print %odd : vector<2xi32>
  %parts:2 = vector.to_elements %even : vector<2xi32>
  %joined = vector.from_elements %parts#1, %nine, %parts#0 : vector<3xi32>
  vector.print %joined : vector<3xi32>
  %steps = vector.step : vector<3xindex>
  vector.print %steps : vector<3xindex>
  %mask = vector.create_mask %c1, %c2 : vector<2x3xi1>
  vector.print %mask : vector<2x3xi1>
  %single = vector.broadcast %nine : i32 to vector<i32>
  %twice = arith.addi %single, %single : vector<i32>
  vector.print %twice : vector<i32>
  return
}

func.func @sums() {
  %a = arith.constant dense<[[1.5, -2.0, 3.0], [4.0, 5.0, 0.25]]> : vector<2x3xf32>
  %x = arith.constant dense<[1.0, 2.0, -4.0]> : vector<3xf32>
  %y = arith.constant dense<[100.0, 200.0]> : vector<2xf32>
  %ten = arith.constant 10.0 : f32
  %sum = vector.reduction <add>, %x, %ten : vector<3xf32> into f32
  vector.print %sum : f32
  %n = arith.constant dense<[3, -1, 2]> : vector<3xi8>
  %least = vector.reduction <minui>, %n : vector<3xi8> into i8
  vector.print %least : i8
  %columns = vector.multi_reduction <mul>, %a, %x [0] : vector<2x3xf32> to vector<3xf32>
  vector.print %columns : vector<3xf32>
  %product = vector.contract {
    indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } %a, %x, %y : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
  vector.print %product : vector<2xf32>
  %outer = vector.outerproduct %y, %x, %a : vector<2xf32>, vector<3xf32>
  vector.print %outer : vector<2x3xf32>
  %fused = vector.fma %x, %x, %columns : vector<3xf32>
  %roots = math.sqrt %fused : vector<3xf32>
  vector.print %roots : vector<3xf32>
  return
}

func.func @memory() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %pad = arith.constant -1.0 : f32
  %grid = memref.get_global @grid : memref<3x4xf32>
  %corner = vector.transfer_read %grid[%c2, %c2], %pad : memref<3x4xf32>, vector<2x3xf32>
  vector.print %corner : vector<2x3xf32>
  %some = vector.constant_mask [1, 2] : vector<2x3xi1>
  %turned = vector.transfer_read %grid[%c0, %c1], %pad, %some {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xf32>, vector<3x2xf32>
  vector.print %turned : vector<3x2xf32>
  %spread = vector.transfer_read %grid[%c1, %c1], %pad {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (i, 0)>} : memref<3x4xf32>, vector<2x3xf32>
  vector.transfer_write %spread, %grid[%c0, %c2] : vector<2x3xf32>, memref<3x4xf32>
  %across = vector.load %grid[%c0, %c2] : memref<3x4xf32>, vector<4xf32>
  vector.store %across, %grid[%c2, %c0] : memref<3x4xf32>, vector<4xf32>
  %floats = memref.cast %grid : memref<3x4xf32> to memref<*xf32>
  call @printMemrefF32(%floats) : (memref<*xf32>) -> ()

  %row = memref.get_global @row : memref<8xi32>
  %other = arith.constant dense<[-1, -2, -3, -4]> : vector<4xi32>
  %two = vector.create_mask %c2 : vector<4xi1>
  %tail = vector.maskedload %row[%c6], %two, %other : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %tail : vector<4xi32>
  %holes = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %at = arith.constant dense<[5, 99, 0, 3]> : vector<4xi32>
  %picked = vector.gather %row[%c1][%at], %holes, %other : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %picked : vector<4xi32>
  vector.scatter %row[%c0][%at], %holes, %other : memref<8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
  vector.maskedstore %row[%c6], %two, %picked : memref<8xi32>, vector<4xi1>, vector<4xi32>
  %minus = arith.constant -9 : i32
  %old = memref.atomic_rmw maxu %minus, %row[%c1] : (i32, memref<8xi32>) -> i32
  vector.print %old : i32
  %integers = memref.cast %row : memref<8xi32> to memref<*xi32>
  call @printMemrefI32(%integers) : (memref<*xi32>) -> ()

  %vectors = memref.alloca() : memref<2xvector<3xf32>>
  %first = vector.extract %corner[0] : vector<3xf32> from vector<2x3xf32>
  memref.store %first, %vectors[%c1] : memref<2xvector<3xf32>>
  %again = memref.load %vectors[%c1] : memref<2xvector<3xf32>>
  vector.print %again : vector<3xf32>
  return
}

func.func @indices() {
  affine.parallel (%i, %j) = (1, 0) to (3, 5) step (1, 4) {
    %linear = affine.linearize_index [%i, %j] by (3, 5) : index
    %parts:3 = affine.delinearize_index %linear into (2, 3) : index, index, index
    %all = vector.from_elements %linear, %parts#0, %parts#1, %parts#2 : vector<4xindex>
    vector.print %all : vector<4xindex>
  }
  return
}

func.func @main() {
  call @indices() : () -> ()
  call @lanes() : () -> ()
  call @sums() : () -> ()
  call @memory() : () -> ()
  return
}
