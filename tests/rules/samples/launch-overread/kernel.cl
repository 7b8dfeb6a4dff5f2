kernel void overread(ulong n) {}
