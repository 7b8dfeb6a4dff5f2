define:
  # Kernels in strings. Where the host may change the text, clang's errors need not be the device's.
  is_unfinished(f): any(e.file.origin == f and e.cause in ["template", "fragment"] for e in problems)
  is_accounted_for(e): first_unread(e.file.origin) is None and e.cause == "fragment"
  first_error_text(e): >-
    f": {problem_text(first_unread(e.file.origin))}" if first_unread(e.file.origin) else ""
