target_sources(weft PRIVATE lsmr.c lstsq.c pass.c scales.c several.c strategy.c workspace.c)
