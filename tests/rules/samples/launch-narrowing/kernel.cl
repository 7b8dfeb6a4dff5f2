kernel void narrowing(uint n) {}
