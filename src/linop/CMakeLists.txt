target_sources(weft PRIVATE blocks.c linop.c)
