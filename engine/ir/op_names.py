"""The names of the ops that each format has. Those of SPIR-V are in its grammar."""

from typing import Final

OPENCL_C: Final = frozenset(
    f"cl.{name}"
    for name in """asm binary break call cast continue declare goto if index init loop member return
    select switch unary unknown value""".split()
)

LLVM_IR: Final = frozenset(
    """add addrspacecast alloca and ashr atomicrmw bitcast br call callbr catchpad catchret
    catchswitch cleanuppad cleanupret cmpxchg extractelement extractvalue fadd fcmp fdiv fence fmul
    fneg fpext fptosi fptoui fptrunc freeze frem fsub getelementptr icmp indirectbr insertelement
    insertvalue inttoptr invoke landingpad load lshr mul or phi ptrtoaddr ptrtoint resume ret sdiv
    select sext shl shufflevector sitofp srem store sub switch trunc udiv uitofp unreachable urem
    va_arg xor zext""".split()
)

_DIALECTS: Final = {
    "affine": """apply delinearize_index dma_start dma_wait for if linearize_index load max min
        parallel prefetch store vector_load vector_store yield""",
    "arith": """addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi constant
        convertf divf divsi divui extf extsi extui floordivsi flush_denormals fptosi fptoui
        index_cast index_castui maxf maximumf maxnumf maxsi maxui minf minimumf minnumf minsi minui
        mulf muli mulsi_extended mului_extended negf ori remf remsi remui scaling_extf
        scaling_truncf select shli shrsi shrui sitofp subf subi subui_extended truncf trunci uitofp
        xori""",
    "builtin": "func module unrealized_conversion_cast",
    "cf": "assert br cond_br switch",
    "func": "call call_indirect constant func return",
    "gpu": """all_reduce alloc ballot barrier binary block_dim block_id cluster_block_id cluster_dim
        cluster_dim_blocks cluster_id create_2to4_spmat create_bsr create_coo create_coo_aos
        create_csc create_csr create_dn_tensor dealloc destroy_dn_tensor destroy_sp_mat
        dynamic_shared_memory func global_id grid_dim host_register host_unregister
        initialize_named_barrier lane_id launch launch_func memcpy memset module module_end
        num_subgroups printf return rotate sddmm sddmm_buffer_size set_csr_pointers
        set_default_device shuffle spgemm_copy spgemm_create_descr spgemm_destroy_descr
        spgemm_work_estimation_or_compute spmat_get_size spmm spmm_buffer_size spmv spmv_buffer_size
        subgroup_broadcast subgroup_id subgroup_mma_compute subgroup_mma_constant_matrix
        subgroup_mma_elementwise subgroup_mma_extract_thread_local subgroup_mma_insert_thread_local
        subgroup_mma_load_matrix subgroup_mma_store_matrix subgroup_reduce subgroup_size terminator
        thread_id wait warp_execute_on_lane_0 yield""",
    "index": """add and bool.constant casts castu ceildivs ceildivu cmp constant divs divu floordivs
        maxs maxu mins minu mul or rems remu shl shrs shru sizeof sub xor""",
    "llvm": " ".join(LLVM_IR)
    + """ blockaddress blocktag call_intrinsic comdat comdat_selector cond_br dso_local_equivalent
        func inline_asm linker_options metadata module_flags named_metadata return mlir.addressof
        mlir.alias mlir.constant mlir.global mlir.global_ctors mlir.global_dtors mlir.ifunc
        mlir.metadata_as_value mlir.none mlir.null mlir.poison mlir.undef mlir.zero""",
    "math": """abs absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos
        cosh ctlz ctpop cttz erf erfc exp exp2 expm1 floor fma fpowi ipowi isfinite isinf isnan
        isnormal log log10 log1p log2 powf round roundeven rsqrt sin sincos sinh sqrt tan tanh
        trunc""",
    "memref": """alloc alloca alloca_scope alloca_scope.return assume_alignment atomic_rmw
        atomic_yield cast collapse_shape copy dealloc dim distinct_objects dma_start dma_wait
        expand_shape extract_aligned_pointer_as_index extract_strided_metadata generic_atomic_rmw
        get_global global load memory_space_cast prefetch rank realloc reinterpret_cast reshape
        store subview tensor_store transpose view""",
    "scf": """condition execute_region for forall forall.in_parallel foreach_thread
        foreach_thread.perform_concurrently if index_switch parallel reduce reduce.return while
        yield""",
    "vector": """bitcast broadcast compressstore constant_mask contract create_mask deinterleave
        expandload extract extract_strided_slice extractelement flat_transpose fma from_elements
        gather insert insert_strided_slice insertelement interleave load mask maskedload maskedstore
        matrix_multiply multi_reduction outerproduct print reduction reshape scalable.extract
        scalable.insert scan scatter shape_cast shuffle splat step store to_elements transfer_read
        transfer_write transpose type_cast vscale warp_execute_on_lane_0 yield""",
}

MLIR: Final = {
    dialect: frozenset(f"{dialect}.{name}" for name in names.split())
    for dialect, names in _DIALECTS.items()
}
"""The dialects that we know whole, with the ops that they have dropped or gained over time."""
