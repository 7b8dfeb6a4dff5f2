# No two descriptors of a module share a set and a binding.
define:
  slot(v): f"set {v.attrs['DescriptorSet']}, binding {v.attrs['Binding']}"
  first_in_slot(v): next(w for w in v.module.variables if slot(w) == slot(v))
rules:
  unique-bindings:
    for: v in variables
    related: first_in_slot(v)
    where: '"Binding" in v.attrs'
    require: first_in_slot(v) == v
    message: "{v} shares {slot(v)} with {first_in_slot(v)}"
