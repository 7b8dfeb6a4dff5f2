memref.global @weights : memref<3xbf16> = dense_resource<weights>
memref.global @points : memref<2xcomplex<f32>> = dense<[(1.0, 2.0), (-0.5, 4.0)]>
memref.global @odd : memref<2xi24> = dense<[-8388608, 5]>

func.func private @printMemrefBF16(memref<*xbf16>) attributes {llvm.emit_c_interface}
func.func private @printMemrefC32(memref<*xcomplex<f32>>)

func.func @bfloats() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %weights = memref.get_global @weights : memref<3xbf16>
  %last = memref.load %weights[%c2] : memref<3xbf16>
  %third = arith.constant 0.3333 : bf16
  %product = arith.mulf %last, %third : bf16
  memref.store %product, %weights[%c0] : memref<3xbf16>
  %all = memref.cast %weights : memref<3xbf16> to memref<*xbf16>
  call @printMemrefBF16(%all) : (memref<*xbf16>) -> ()
  %tie = arith.constant 259.0 : f32
  %rounded = arith.truncf %tie : f32 to bf16
  %whole = arith.fptosi %rounded : bf16 to i32
  vector.print %whole : i32
  return
}

func.func @odd_widths() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i24
  %odd = memref.get_global @odd : memref<2xi24>
  %least = memref.load %odd[%c0] : memref<2xi24>
  %wrapped = arith.subi %least, %one : i24
  vector.print %wrapped : i24
  %nibbles = memref.alloca() : memref<4xi4>
  scf.forall (%i) in (4) {
    %small = arith.index_cast %i : index to i4
    %five = arith.constant 5 : i4
    %times = arith.muli %small, %five : i4
    memref.store %times, %nibbles[%i] : memref<4xi4>
  }
  affine.for %i = 0 to 4 {
    %nibble = affine.load %nibbles[%i] : memref<4xi4>
    vector.print %nibble : i4
  }
  return
}

func.func @complex_numbers() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %points = memref.get_global @points : memref<2xcomplex<f32>>
  %a = memref.load %points[%c0] : memref<2xcomplex<f32>>
  %b = complex.constant [3.0 : f32, -4.0 : f32] : complex<f32>
  %product = complex.mul %a, %b : complex<f32>
  %length = complex.abs %b : complex<f32>
  %real = complex.re %product : complex<f32>
  %made = complex.create %length, %real : complex<f32>
  %quotient = complex.div %made, %b : complex<f32>
  memref.store %quotient, %points[%c1] : memref<2xcomplex<f32>>
  %all = memref.cast %points : memref<2xcomplex<f32>> to memref<*xcomplex<f32>>
  call @printMemrefC32(%all) : (memref<*xcomplex<f32>>) -> ()
  %differ = complex.neq %a, %b : complex<f32>
  vector.print %differ : i1
  return
}

func.func @powers() {
  %least = arith.constant 0xFF800000 : f32
  %zero = arith.constant -0.0 : f32
  %half = arith.constant 0.5 : f32
  %a = math.powf %least, %half : f32
  %b = math.powf %zero, %half : f32
  vector.print %a : f32
  vector.print %b : f32
  return
}

func.func @main() {
  call @bfloats() : () -> ()
  call @odd_widths() : () -> ()
  call @complex_numbers() : () -> ()
  call @powers() : () -> ()
  return
}

{-#
  dialect_resources: { builtin: { weights: "0x02000000803F00C0E040" } }
#-}
