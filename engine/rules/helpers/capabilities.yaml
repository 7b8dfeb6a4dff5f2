define:
  may_have_lost_capabilities(m): >-
    any(p.file == m.file and p.cause == "lost-instructions" for p in problems)
