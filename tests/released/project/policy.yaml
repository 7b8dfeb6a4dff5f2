mappings:
  most_params: {opencl-c: 2, mlir: 4}
define:
  is_crowded(k): len(k.params) > most_params[k.file.format]
rules:
  few-params:
    severity: warning
    for: k in kernels
    require: not is_crowded(k)
    message: "{k.name} has {len(k.params)} parameters"
