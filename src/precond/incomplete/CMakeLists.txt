target_sources(weft PRIVATE arrange.c attempts.c crout.c crout_complex.c incomplete.c matching.c
  ordering.c probe.c probe_complex.c schedule.c sweeps.c)

weft_embed(weft wf_sweep_kernels kernels/sweeps.kernel)
