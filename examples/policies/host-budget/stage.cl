kernel void stage(local float *tile) {
  tile[get_local_id(0)] = 0;
#ifdef DEBUG
  printf("staged\n");
#endif
}
