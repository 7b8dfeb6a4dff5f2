- id: kernvet
  name: kernvet
  description: Audit GPU kernels against the rules.
  language: python
  entry: kernvet audit
  # A change to one file can cause a finding in another, and unchanged files are cached.
  pass_filenames: false
  files: (?i)\.(mlir|cir|cl|opencl|ocl|ll|spv|spvasm(32|64)?|cuh?|hip|c|cc|[ch]pp|[ch]xx|hh?|clh|inc|py)$|(^|/)kernvet\.ya?ml$
