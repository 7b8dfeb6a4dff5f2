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
    'llvm\.(nvvm\.(shfl|vote|match|redux)|amdgcn\.(ballot|read(first)?lane|ds\.b?permute)|spv\.wave).*': collective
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

  # The kinds that an op's instructions do not tell. These keys are plain names.
  builtin_op_kind:
    {OpVariable: alloc, alloca: alloc, cir.alloca: alloc, gpu.alloc: alloc, llvm.alloca: alloc, memref.alloc: alloc,
     memref.alloca: alloc, gpu.dealloc: free, memref.dealloc: free, gpu.launch: launch,
     gpu.launch_func: launch, br: branch, cf.br: branch, cir.br: branch, llvm.br: branch,
     spirv.Branch: branch, OpBranch: branch, arith.cmpf: compare, fcmp: compare, llvm.fcmp: compare,
     llvm.icmp: compare, cir.cmp: compare, llvm.load: load, llvm.store: store}
