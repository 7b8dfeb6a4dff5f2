define:
  # Kernels in strings. Where the host may change the text, clang's errors need not be the device's.
  is_unfinished(f): any(e.file.origin == f and e.cause in ["template", "fragment"] for e in problems)
  # A hole that a stand-in has filled is reported with the other stand-ins.
  is_accounted_for(e): >-
    first_unread(e.file.origin) is None
    and (e.cause == "fragment"
         or any(p.file.origin == e.file.origin and p.subject.startswith("HOLE_") for p in problems
                if p.subject))
  first_error_text(e): >-
    f": {problem_text(first_unread(e.file.origin))}" if first_unread(e.file.origin) else ""
