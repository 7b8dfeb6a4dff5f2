# Every kernel is read whole and searched to its end, so that none is left undecided.
rules:
  searched-whole:
    for: s in searches
    require: s.kernel.is_whole and s.reason is None
    message: "{s.kernel} was not searched in full: {s.reason or 'a part of it was not read'}"
