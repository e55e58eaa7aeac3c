target_sources(weft PRIVATE blocks.c dense.c eig.c found.c hermitian.c inspect.c judge.c lobpcg.c
  preconditioner.c ritz.c shift.c shifted.c small.c)
