target_sources(weft PRIVATE
  accuracy.c choice.c cycle.c foresight.c hidden.c inner.c inspect.c iterate.c krylov.c options.c residual.c singular.c solve.c
  solver.c stagnation.c symmetrise.c verdict.c
  methods/bicgstab.c methods/cg_flexible.c methods/cg_fused.c methods/gmres.c methods/hessenberg.c
  methods/cocg.c methods/direct.c methods/minres.c
  describe.c several.c together.c monitor.c policy.c preconditioner.c renumber.c weigh.c)
