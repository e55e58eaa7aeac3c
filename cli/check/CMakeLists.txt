add_library(weft_check STATIC
  buffer.c check.c means.c rules.c work.c worker.c
  rules/builtins.c rules/copies.c rules/device.c rules/events.c rules/kernels.c rules/large.c
  rules/maps.c rules/matrices.c rules/memory.c rules/pipes.c rules/prelude.c rules/queries.c
  rules/recordings.c rules/streams.c rules/tasks.c rules/vectors.c rules/atomics.c)
target_link_libraries(weft_check PUBLIC weft::weft Threads::Threads m)
weft_embed(weft_check check_tasks_source rules/tasks.kernel)
weft_embed(weft_check check_prelude_source rules/functions.kernel rules/prelude.kernel)
weft_embed(weft_check check_atomics_source rules/atomics.kernel)
weft_embed(weft_check check_pipes_source rules/pipes.kernel)
