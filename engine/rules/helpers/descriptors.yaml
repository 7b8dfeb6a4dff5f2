define:
  descriptors(k): >-
    {v for f in k.reachable if f.globals for v in f.globals if "Binding" in v.attrs}
  is_same_slot(a, b): >-
    a.attrs["Binding"] == b.attrs["Binding"] and a.attrs["DescriptorSet"] == b.attrs["DescriptorSet"]
  # Several variables may view one buffer, so one that fits goes first.
  previous_descriptor(k, v): >-
    next(old for old in descriptors(k.previous) if is_same_slot(old, v) and is_same_resource(old, v))
    or next(old for old in descriptors(k.previous) if is_same_slot(old, v))
  # Names do not matter to a host, and one descriptor can serve as an image, a sampler or both.
  is_same_resource(a, b): >-
    a.storage_class == b.storage_class
    and resource_layout(a.type.innermost) == resource_layout(b.type.innermost)
  resource_layout(t): >-
    join(f"{m.type.innermost.kind} {m.type.innermost.bits} {m.offset}" for m in t.members)
