define:
  # PhysicalStorageBuffer. MLIR gives a parameter one decoration, so it asks for one at most.
  is_physical(t): t.storage_class == "PhysicalStorageBuffer" and t.kind == "pointer"
  points_to_physical(t): t.kind == "pointer" and is_physical(t.element)
  needs_aliasing(p): >-
    is_physical(p.type.innermost) if p.file.format == "spirv"
    else not points_to_physical(p.type.innermost)
      and (is_physical(p.type.innermost)
           or p.type.kind == "pointer" and is_physical(p.type.element.innermost))
  may_have_physical_pointers(m): >-
    "spirv" in m.file.dialects or "PhysicalStorageBufferAddresses" in m.capabilities
  is_physical_access(o): >-
    o.name in ["OpLoad", "OpStore", "spirv.Load", "spirv.Store"] and is_physical(o.operands[0].type)
  alignment(o): int(o.attrs["alignment"] or "0")
  is_spirv(x): x.file.format == "spirv" or x.op.startswith("spirv.")
  is_decorated(x, one, other): one in x.decorations or other in x.decorations
