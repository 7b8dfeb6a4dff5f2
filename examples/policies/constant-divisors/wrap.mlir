func.func @wrap(%i: index, %n: index) -> (index, index) {
  %c8 = arith.constant 8 : index
  %c64 = arith.muli %c8, %c8 : index
  %fast = arith.remui %i, %c64 : index
  %slow = arith.remui %i, %n : index  // kernvet-expect: constant-divisors
  return %fast, %slow : index, index
}
