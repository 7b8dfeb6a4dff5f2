from pathlib import Path

import pyopencl as cl

context = cl.create_some_context()
source = Path("stage.cl").read_text()

release = cl.Program(context, source).build().stage
release.set_arg(0, cl.LocalMemory(1024))
release.set_arg(0, cl.LocalMemory(32768))  # kernvet-expect: small-local-argument

debug = cl.Program(context, source).build("-DDEBUG").stage  # kernvet-expect: no-debug-build
