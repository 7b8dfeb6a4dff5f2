# A global id is compared with something before it indexes global memory.
define:
  is_global_id(o): o.name == "gpu.global_id" or o.attrs["callee"] == "get_global_id"
  is_checked(id, access): any(id in g.sources for g in access.guards)
rules:
  checked-ids:
    for: o in ops
    where: o.kind in ["load", "store"] and o.space == "global"
    require: >-
      all(is_checked(id, o) for value in o.operands if value.type.kind in ["pointer", "index"]
          for id in value.sources if is_global_id(id))
    message: a global id indexes {o.param} here, and nothing has compared it
