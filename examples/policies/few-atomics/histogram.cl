void tally(global int *bin) { atomic_inc(bin); }

kernel void twice(global int *bins) { // kernvet-expect: few-atomics
  tally(bins);
  atomic_add(bins + 1, 2);
}

kernel void once(global int *bins) { tally(bins); }
