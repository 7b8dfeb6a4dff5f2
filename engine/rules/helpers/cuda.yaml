# CUDA and HIP. builtins.yaml says what each of its mappings means. A function of a library is
# known by its name with its scopes, and one of cooperative groups by the type of its group.
mappings:
  builtin_kind:
    'threadIdx|__lane_id|(thread_block|grid_group)::thread_rank': work_item_id
    '__(shfl.*|(ballot|all|any|uni)(_sync)?|(match|reduce)_.*_sync|activemask|syncwarp)': collective
    '(thread_block_tile|coalesced_group|thread_group|grid_group|cluster_group)::(sync|wait.*)': collective
    '\w+::(shfl.*|any|all|ballot|match_.*|reduce|(in|ex)clusive_scan|(binary|labeled)_partition)': collective
    'nvcuda::wmma::.*_sync|cub::(Block|Warp)\w+::[A-Z](?!lock|arp).*|__builtin_amdgcn_(wave_barrier|ds_b?permute|readfirstlane)': collective
    '(unsafeA|a)tomic[A-Z]\w*|__hip_atomic_.*': atomic
    '__threadfence.*': fence
    '__syncthreads.*|thread_block::(sync|wait.*)|(grid|cluster)_group::sync|__builtin_amdgcn_s_barrier': barrier
    '__ldcv|(tex|surf)(1D|2D|3D|Cubemap)\w*': load
    'memset|surf\w+write': store

  builtin_varies_with:
    threadIdx: [argument]
    '__lane_id|\w+::(thread_rank|meta_group_rank)|coalesced_group::(size|num_threads)': [x, y, z]
    '(unsafeA|a)tomic[A-Z]\w*|__hip_atomic_.*|__activemask|\w+::(in|ex)clusive_scan': [x, y, z]
    'clock(64)?|malloc': [unknown]

  builtin_is_uniform:
    '__syncthreads_(count|and|or)': true

  builtin_is_hint:
    'nanf?|__assert_fail|__trap|__brkpt|__nanosleep|__is(Shared|Global|Local|Constant)|free': true
    '__builtin_(assume.*|trap|unreachable)|cuda(GridDependencySynchronize|TriggerProgrammaticLaunchCompletion)': true

  builtin_reads:
    '(unsafeA|a)tomic[A-Z]\w*|__hip_atomic_.*|__ldcv|curand.*|skipahead': [0]
    'nvcuda::wmma::(load|store)_matrix_sync': [1]

  builtin_writes:
    '(unsafeA|a)tomic[A-Z]\w*|__hip_atomic_(?!load).*|memset|curand.*|surf\w+|(tex1D|tex2D|tex3D|texCubemap)\w*': [0]
    'nvcuda::wmma::(\w+_sync|fill_fragment)': [0]
    'curand_init|skipahead|(std::)?(frexp|modf|remquo)f?': [-1]
    '(__)?sincos(pi)?f?': [1, 2]

  builtin_query:
    threadIdx: local_id
    blockIdx: group_id
    blockDim: local_size
    gridDim: group_count
    'thread_block::thread_rank': local_linear_id
    'grid_group::thread_rank': global_linear_id
    __lane_id: lane

  builtin_is_of_subgroup:
    '__(shfl.*|(ballot|all|any|uni)(_sync)?|(match|reduce)_.*_sync|activemask|syncwarp)': true
    'nvcuda::wmma::.*|cub::Warp.*|__builtin_amdgcn_.*': true

  # What the messages of built-in rules say in these formats.
  cuda_word:
    work-item: thread
    work-group: block
    sub-group: warp
    local memory: shared memory
    local arrays: shared arrays
    threadIdx(0): threadIdx.x
    threadIdx(1): threadIdx.y
    threadIdx(2): threadIdx.z
    blockIdx(0): blockIdx.x
    blockIdx(1): blockIdx.y
    blockIdx(2): blockIdx.z

  # The errors of clang that more likely come from our headers, or from where it differs from nvcc.
  cuda_own_error:
    - "(type name|undeclared identifier|call to|template named|member named) '(__|cu[dbfrst]|CU|hip|nv|roc)"
    - "in (inline )?as(se)?m"
    - "reference to __host__ function"
    - "initialization is not supported for __shared__"

  # CUDA C++ Programming Guide, "Technical Specifications per Compute Capability" and "Function
  # Parameters": the same for all from 7.0. More shared memory must be dynamic, and asked for.
  cuda_limit:
    {threads: 1024, block_z: 64, grid_yz: 65535, shared_bytes: 49152, constant_bytes: 65536,
     argument_bytes: 32764}

define:
  is_cuda(x): x.file.format in ["cuda", "hip"]
  is_for_nvidia(x): is_cuda(x) and x.module.triple.startswith("nvptx")
  is_read_whole(f): not any(has_problem(g) for g in f.reachable)
  has_problem(f): any(e.function == f for e in problems if e.function)

  # Problems. With a header missing, no error can be held against the program.
  is_unread_cuda(e): >-
    e.cause in ["unread-kernel", "unread-launch", "unread-code", "host-code"]
    or is_for_lack_of_library(e)
  is_for_lack_of_library(e): >-
    is_cuda(e) and e.function is not None
    and (e.cause == "missing-header" or any(matches(e.message, pattern) for pattern in cuda_own_error))
  # Each instantiation of a template has its errors, and a missing name is one in many functions.
  same_errors(e): "[o for o in problems if o.file == e.file and o.function and o.message == e.message]"
  is_first_of_its_kind(e): e == next(same_errors(e))
  functions_with(e): >-
    "this function was" if len({o.function.line for o in same_errors(e)}) == 1
    else f"this function and {len({o.function.line for o in same_errors(e)}) - 1} more were"
  unread_launches(f): '[e for e in problems if e.file == f and e.cause == "unread-launch"]'
  # A macro that is not defined, and is given a type, looks like a cast that lacks its operand.
  is_syntax_error(e): >-
    matches(e.message, "^(expected|extraneous|unterminated) (?!.*function-style cast)")
    and not any(o.file.origin == e.file.origin and o.cause == "undefined-name" for o in problems)

  # Launches.
  is_over_bounds(l): l.declaration.max_work_items is not None and least_items(l) > l.declaration.max_work_items
  exceeded_cuda_limit(l): >-
    f"blocks of {least_items(l)} threads, but no device allows more than {cuda_limit['threads']}"
      if least_items(l) > cuda_limit["threads"]
    else None if not is_for_nvidia(l)
    else f"{l.block[2]} threads along z, but no device allows more than {cuda_limit['block_z']}"
      if extent_or_one(l.block[2]) > cuda_limit["block_z"]
    else f"more than {cuda_limit['grid_yz']} blocks along y or z, which no device allows"
      if max(extent_or_one(l.grid[1]), extent_or_one(l.grid[2])) > cuda_limit["grid_yz"]
    else None
  may_have_more_shared(k): >-
    any("raises_shared_limit" in f.attrs and f.name == k.name for f in functions if is_cuda(f))
    or any("raises_shared_limit" in m.attrs for m in modules if is_cuda(m))

  # Witnesses. PTX ISA, "exit": "Barriers exclusively waiting on arrivals from exited threads are
  # always released". AMD's S_BARRIER likewise "waits on only the surviving waves".
  is_released(d): is_cuda(d) and d.is_early_return
  # Each instantiation of a template has its witnesses, but one finding tells of all that are alike.
  # So does one note of all the barriers after an early return.
  is_repeated_divergence(d): >-
    is_cuda(d) and d != next(o for o in divergences if o.file == d.file
                             and o.other.line == d.other.line and is_released(o) == is_released(d)
                             and (is_released(d) or are_alike(o, d)))
  is_repeated_conflict(c): >-
    is_cuda(c) and c != next(o for o in conflicts if o.file == c.file and are_alike(o, c)
                             and o.other.line == c.other.line and not may_be_ordered(o)
                             and is_warp_synchronous(o) == is_warp_synchronous(c)
                             and (o.subgroup_width is None) == (c.subgroup_width is None))
  is_repeated_overrun(v): >-
    is_cuda(v) and v != next(o for o in overruns if o.file == v.file and are_alike(o, v)
                             and o.is_outside == v.is_outside and is_assumed(o) == is_assumed(v))
  is_repeated_search(s): >-
    is_cuda(s) and s != next(o for o in searches if o.file == s.file and o.line == s.line
                             and o.column == s.column and o.reason == s.reason
                             and not [e for e in problems if e.function == o.kernel])
  is_assumed(w): len(w.tried) + len(w.assumed_dimensions) > 0
  are_alike(a, b): >-
    a.line == b.line and a.column == b.column
    and a.kernel.line == b.kernel.line and a.kernel.column == b.kernel.column
    and assumes_y_or_z(a) == assumes_y_or_z(b) and is_proved(a) == is_proved(b)
  # The guide's own loop around atomicCAS starts with a plain read.
  is_guess_for_swap(c): >-
    is_cuda(c) and c.space == "global" and c.action == "atomic write" and c.other.action == "read"
  # The search takes nothing to order two blocks, but a grid's or a cluster's `sync` does.
  may_be_ordered_in_grid(c): >-
    is_cuda(c) and c.subgroup_width is None
    and any(call.name in ["cooperative_groups::this_grid", "cooperative_groups::this_cluster"]
            for f in c.kernel.reachable for call in f.calls)
