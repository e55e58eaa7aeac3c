target_sources(weft PRIVATE blocks.c cycle.c fields.c gains.c hints.c overlap.c schur.c skew.c)

weft_embed(weft wf_schur_kernels rows.kernel)
