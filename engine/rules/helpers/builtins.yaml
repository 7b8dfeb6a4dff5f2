# What the built-ins of OpenCL C, SPIR-V, LLVM and MLIR do. A key is a regular expression for the
# whole name, and the last one that matches wins. A built-in that is listed nowhere is a function
# of its arguments alone; if it takes a pointer, what it does with the memory is unknown.
#
# A barrier or a collective has a second name, with its leading constants and its op's attributes:
# `OpGroupIAdd(2) {... Reduce}`. In SPIR-V, scope 2 is the work-group and 3 the sub-group.
mappings:
  builtin_kind:
    'get_(global|local)_(linear_)?id|get_sub_group_local_id': work_item_id
    '(__spirv_BuiltIn)?((Global|Local|SubgroupLocal)Invocation(Id|Index)|GlobalLinearId)': work_item_id
    'llvm\.(nvvm\.read\.ptx\.sreg\.(tid|laneid)|(amdgcn|r600)\.workitem\.id|spv\.(flattened\.)?thread\.id.*)': work_item_id
    'gpu\.(thread|global|lane)_id': work_item_id
    '(work|sub)_group_.*|intel_sub_group_.*|(Op|__spirv_)(Group|Subgroup).*|async_work_group_.*|wait_group_events': collective
    'llvm\.(nvvm\.(shfl|vote|match|redux)|amdgcn\.(ballot|read(first)?lane|ds\.b?permute|wave\.barrier)|nvvm\.bar\.warp\.sync|spv\.wave).*': collective
    'gpu\.(all_reduce|shuffle|rotate|subgroup_(reduce|broadcast))': collective
    'atom(ic)?_.*|(Op|__spirv_)Atomic.*|atomicrmw|cmpxchg|(load|store) atomic': atomic
    'llvm\.(nvvm\.atomic|amdgcn\..*atomic).*|memref\.(generic_)?atomic_rmw': atomic
    '(read_|write_)?mem_fence|atomic_work_item_fence|(Op|__spirv_)MemoryBarrier|fence|llvm\.nvvm\.membar.*': fence
    '(work_group_)?barrier|(Op|__spirv_)ControlBarrier|gpu\.barrier': barrier
    'llvm\.(nvvm\.(barrier0.*|bar\.sync|barrier\.(cta\.)?sync.*)|amdgcn\.s\.barrier|spv\..*barrier\.with\.group\.sync)': barrier
    '(Op|__spirv_)ControlBarrier\(3\b.*': collective
    'vloada?(_half)?(\d*|n)|read_image.*|(Op|__spirv_)Image(Sparse)?(Read|Fetch|Sample.*|.*Gather)|llvm\.masked\.(load|gather).*': load
    'vector\.(maskedload|gather|expandload|transfer_read)': load
    'vstorea?(_half)?(\d*|n)(_r.*)?|write_image.*|(Op|__spirv_)ImageWrite|llvm\.(memset|masked\.(store|scatter)).*': store
    'vector\.(maskedstore|scatter|compressstore|transfer_write)|gpu\.mem(set|cpy)': store
    'enqueue_kernel|__enqueue_kernel.*|OpEnqueueKernel': launch

  # The dimensions along which its result differs within a work-group, even for equal arguments.
  # `argument` is the one that its first argument names.
  builtin_varies_with:
    'get_(global|local)_id|(__spirv_BuiltIn)?(Global|Local)InvocationId|gpu\.(thread|global)_id': [argument]
    'llvm\.(nvvm\.read\.ptx\.sreg\.tid|(amdgcn|r600)\.workitem\.id|spv\.thread\.id(\.in\.group)?)': [argument]
    'get_(global|local)_linear_id|get_sub_group_(local_id|id|.._mask)|gpu\.(lane|subgroup)_id': [x, y, z]
    '(__spirv_BuiltIn)?(LocalInvocationIndex|GlobalLinearId|Subgroup(LocalInvocationId|Id|..Mask.*))': [x, y, z]
    'llvm\.(nvvm\.read\.ptx\.sreg\.(laneid|warpid|lanemask.*)|amdgcn\.mbcnt.*|spv\.flattened\.thread\.id.*)': [x, y, z]
    '(work|sub)_group_.*(scan_.*|elect)|(Op|__spirv_)Group.*(Scan|Elect).*|__spirv_Group[FISU].*\(\d, [12]\).*': [x, y, z]
    'atom(ic)?_.*|(Op|__spirv_)Atomic.*|atomicrmw|cmpxchg|load atomic': [x, y, z]
    'llvm\.(nvvm\.atomic|amdgcn\..*atomic).*|memref\.(generic_)?atomic_rmw': [x, y, z]
    '(read|write)_pipe|reserve_.*_pipe|Op(Reserved?)?(Read|Write)Pipe.*|intel_sub_group_block_read.*': [x, y, z]
    'clock_read.*|OpReadClockKHR|llvm\.nvvm\.read\.ptx\.sreg\.(clock|globaltimer).*': [unknown]

  # All of a work-group get one result, whatever they pass.
  builtin_is_uniform:
    'work_group_(all|any|broadcast|reduce_.*)|async_work_group_.*|(Op|__spirv_)GroupAsyncCopy': true
    '(Op|__spirv_)Group(All|Any|Broadcast)\(2\b.*|OpGroup.*\(2\b.*\bReduce\b.*|__spirv_Group[FISU].*\(2, 0\).*': true
    'gpu\.all_reduce|llvm\.nvvm\.barrier0\..*': true

  # It may take a pointer, but does nothing to the memory. A result points to the same.
  builtin_is_hint:
    'llvm\.(lifetime|dbg|invariant|assume|prefetch|objectsize|.*annotation|experimental\.noalias).*|OpLifetime.*': true
    'prefetch|get_image_.*|get_fence|(Op|__spirv_)ImageQuery.*|OpArrayLength|memref\.(dim|offset|stride|rank|prefetch)': true
    '(__)?to_(global|local|private)|(Op|__spirv_)((Sampled)?Image|ImageTexelPointer)': true
    '__builtin_(assume|prefetch)|OpSetMeshOutputsEXT': true
    '(memref|gpu)\.dealloc|gpu\.host_(un)?register': true

  # The arguments through which it reads, from 0; -1 is the last.
  builtin_reads:
    'vloada?(_half)?(\d*|n)|async_work_group_.*|wait_group_events': [1]
    '(Op|__spirv_)GroupAsyncCopy|(Op|__spirv_)GroupWaitEvents': [2]
    'read_image.*|(Op|__spirv_)Image(Sparse)?(Read|Fetch|Sample.*|.*Gather)|llvm\.masked\.(load|gather).*': [0]
    'vector\.(maskedload|gather|expandload|transfer_read)|intel_sub_group_block_read.*|OpSubgroup.*BlockReadINTEL': [0]
    'atom(ic)?_.*|(Op|__spirv_)Atomic.*|atomicrmw|cmpxchg|load atomic': [0]
    'llvm\.(nvvm\.(atomic|ldg)|amdgcn\..*atomic).*|memref\.(generic_)?atomic_rmw|read_pipe|OpReadPipe': [0]
    'atomic_compare_exchange_.*': [0, 1]
    'atomic_(init|store.*|flag_clear.*|work_item_fence)|(Op|__spirv_)Atomic(Store|FlagClear)': []
    'gpu\.memcpy|write_pipe|OpWritePipe': [1]
    'printf|gpu\.printf': [0]

  # Likewise, those through which it writes.
  builtin_writes:
    'vstorea?(_half)?(\d*|n)(_r.*)?': [2]
    'write_image.*|(Op|__spirv_)ImageWrite|llvm\.memset.*|async_work_group_.*|gpu\.mem(set|cpy)|write_pipe|OpWritePipe': [0]
    'intel_sub_group_block_write.*|OpSubgroup.*BlockWriteINTEL': [0]
    'vector\.(maskedstore|scatter|compressstore|transfer_write)': [0]
    '(Op|__spirv_)GroupAsyncCopy|llvm\.masked\.(store|scatter).*|read_pipe|OpReadPipe': [1]
    'fract|frexp|lgamma_r|modf|remquo|sincos|Modf|Frexp': [-1]
    'atom(ic)?_.*|(Op|__spirv_)Atomic.*|atomicrmw|cmpxchg|store atomic': [0]
    'llvm\.(nvvm\.atomic|amdgcn\..*atomic).*|memref\.(generic_)?atomic_rmw': [0]
    'atomic_compare_exchange_.*': [0, 1]
    'atomic_(load.*|work_item_fence)|(Op|__spirv_)AtomicLoad': []

  # The types of which it writes a whole object through those, as a regular expression.
  builtin_writes_whole:
    'fract|frexp|lgamma_r|modf|remquo|sincos|(__|std::)?(frexp|modf|remquo|sincos(pi)?)f?': '.*'
    # The threads of a block share one state of a Mersenne Twister.
    'curand(?!_init).*': '(struct )?curandState(?!Mtgp).*'

  # What it tells of the work-item or the launch, along the dimension that its argument names.
  builtin_query:
    'get_local_id|(__spirv_BuiltIn)?LocalInvocationId|gpu\.thread_id': local_id
    'llvm\.(nvvm\.read\.ptx\.sreg\.tid|(amdgcn|r600)\.workitem\.id|spv\.thread\.id\.in\.group)': local_id
    'get_global_id|(__spirv_BuiltIn)?GlobalInvocationId|gpu\.global_id|llvm\.spv\.thread\.id': global_id
    'get_group_id|(__spirv_BuiltIn)?WorkgroupId|gpu\.block_id': group_id
    'llvm\.(nvvm\.read\.ptx\.sreg\.ctaid|amdgcn\.workgroup\.id|spv\.group\.id)': group_id
    'get_(enqueued_)?local_size|(__spirv_BuiltIn)?(Enqueued)?WorkgroupSize|gpu\.block_dim': local_size
    'llvm\.(nvvm\.read\.ptx\.sreg\.ntid|amdgcn\.workgroup\.dim)': local_size
    'get_num_groups|(__spirv_BuiltIn)?NumWorkgroups|gpu\.grid_dim': group_count
    'llvm\.(nvvm\.read\.ptx\.sreg\.nctaid|amdgcn\.grid\.dim)': group_count
    'get_global_size|(__spirv_BuiltIn)?GlobalSize': global_size
    'get_global_offset|(__spirv_BuiltIn)?GlobalOffset': global_offset
    'get_local_linear_id|(__spirv_BuiltIn)?LocalInvocationIndex|llvm\.spv\.flattened\.thread\.id.*': local_linear_id
    'get_global_linear_id|(__spirv_BuiltIn)?GlobalLinearId': global_linear_id
    'get_sub_group_local_id|(__spirv_BuiltIn)?SubgroupLocalInvocationId|gpu\.lane_id|llvm\.nvvm\.read\.ptx\.sreg\.laneid': lane
    'get_sub_group_id|(__spirv_BuiltIn)?SubgroupId|gpu\.subgroup_id': subgroup_id

  # What it computes from integers: min, max, clamp, mul, mad or abs. Unless `s_` or `u_` stands
  # before that, the sign is the one of its first argument's type.
  builtin_formula:
    {min: min, max: max, clamp: clamp, '([su]_)?mul24': mul, '([su]_)?mad24': mad, 'abs|s_abs|SAbs|llvm\.abs': abs,
     's_min|SMin': s_min, 's_max|SMax': s_max, 's_clamp|SClamp': s_clamp,
     'u_min|UMin': u_min, 'u_max|UMax': u_max, 'u_clamp|UClamp': u_clamp}

  # The argument of a barrier or a fence that has its flags, and the bits for each space. One that
  # is not listed orders both.
  builtin_fence_flags:
    '(work_group_)?barrier|(read_|write_)?mem_fence|atomic_work_item_fence': {argument: 0, local: 1, global: 2}
    '(Op|__spirv_)ControlBarrier': {argument: 2, local: 256, global: 576}
    '(Op|__spirv_)MemoryBarrier': {argument: 1, local: 256, global: 576}

  # The collectives in which only a sub-group takes part.
  builtin_is_of_subgroup:
    '(intel_)?sub_group_.*|(Op|__spirv_)(Subgroup.*|(Group|ControlBarrier)\w*\(3\b.*)': true
    'llvm\.(nvvm|amdgcn|spv\.wave).*|gpu\.(shuffle|rotate|subgroup_.*)': true

  # The barriers that wait for every work-group.
  builtin_is_of_grid:
    'grid_group::sync': true

  # The collectives that start an asynchronous copy, or wait for one.
  builtin_group_step:
    async_work_group_copy: copy
    'async_work_group_strided_copy|(Op|__spirv_)GroupAsyncCopy': strided_copy
    'wait_group_events|(Op|__spirv_)GroupWaitEvents': wait

  # Loads and stores whose offset counts whole vectors, and how those lie in memory.
  builtin_vector_access:
    'v(load|store)(\d+|n)': plain
    'v(load|store)_half(\d*|n)(_r.*)?': half
    'v(load|store)a_half(\d*|n)(_r.*)?': aligned_half

  # It gives a size of the buffer or image that it takes, which the host chooses.
  builtin_is_extent:
    'memref\.dim|OpArrayLength|get_image_(width|height|depth|array_size)': true

  # The kinds that an op's instructions do not tell. These keys are plain names.
  builtin_op_kind:
    {OpVariable: alloc, alloca: alloc, cir.alloca: alloc, gpu.alloc: alloc, llvm.alloca: alloc, memref.alloc: alloc,
     memref.alloca: alloc, gpu.dealloc: free, memref.dealloc: free, gpu.launch: launch,
     gpu.launch_func: launch, br: branch, cf.br: branch, cir.br: branch, llvm.br: branch,
     scf.forall: branch, spirv.Branch: branch, OpBranch: branch, arith.cmpf: compare, fcmp: compare,
     llvm.fcmp: compare, llvm.icmp: compare, cir.cmp: compare, llvm.load: load, llvm.store: store}
