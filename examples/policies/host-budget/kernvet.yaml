# An OpenCL host gives a local parameter at most 16 KiB, and never builds with -DDEBUG.
rules:
  small-local-argument:
    for: a in arguments
    related: a.param
    where: a.passing == "local"
    require: a.size <= 16 * 2**10
    message: "{a.param} of {a.kernel} is given {a.size} bytes of local memory"
  no-debug-build:
    for: h in handles
    require: '"-DDEBUG" not in h.options'
    message: "{h} is built with {h.options}"
