int odd(int n);
int even(int n) { return n == 0 || odd(n - 1); }
int odd(int n) { return n != 0 && n % 2; }

kernel void parity(global int *n) { *n = even(*n); }
