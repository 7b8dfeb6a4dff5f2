define:
  # Wording.
  place(x): f"{x.file.path}:{x.line}" if x.line else x.file.path
  counted(n, noun): f"{n} {noun}{'' if n == 1 else 's'}"
  param_name(p): f"parameter {p.index} ({p.name})" if p.name else f"parameter {p.index}"
