int sign_of(int x) {
  if (x > 0) return 1;
} // kernvet-expect: compiler-warning
