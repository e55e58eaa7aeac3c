target_sources(weft PRIVATE device/context.c device/dispatch.c device/interop.c device/job.c
  device/loader.c device/registry.c device/slot.c device/targets.c)
target_sources(weft PRIVATE memory/ageing.c memory/block.c memory/memory.c memory/pool.c
  memory/staging.c memory/transfer.c)
target_sources(weft PRIVATE stream/arguments.c stream/callbacks.c stream/event.c stream/host_work.c
  stream/launch.c stream/progress.c stream/stream.c stream/thread_stream.c stream/throttle.c
  stream/wait.c)
target_sources(weft PRIVATE module/builtin.c module/cache.c module/code.c module/dialects.c
  module/module.c module/portable.c module/precompiled.c module/refusals.c module/signature.c
  module/reports.c module/source.c)
target_sources(weft PRIVATE record/command_list.c record/editable.c record/recording.c
  record/replay.c)
target_sources(weft PRIVATE tasks/map.c tasks/map_run.c tasks/map_stats.c tasks/task.c
  tasks/log_format.c tasks/task_log.c)
target_sources(weft PRIVATE pipes/pipe.c pipes/stages.c)
target_sources(weft PRIVATE profile/profile.c profile/query.c profile/stream_profiler.c
  profile/summary.c profile/trace.c)
weft_embed(weft wf_atomics_source module/atomics.kernel)
weft_embed(weft wf_reports_source module/reports.kernel)
weft_embed(weft wf_seed_source module/seed.kernel)
weft_embed(weft wf_complex_source module/complex.kernel
  ${PROJECT_SOURCE_DIR}/include/weft/complex_math.h)
