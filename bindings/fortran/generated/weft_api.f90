! Generated from include/weft by the build target api-generate.
! The declarations of the headers. docs/reference.md describes them.
module weft_api
  use, intrinsic :: iso_c_binding
  use weft_c_strings, only: text_from_c, text_to_c
  implicit none
  private :: text_from_c, text_to_c

  ! weft/base.h
  integer(c_int), parameter :: WEFT_OK = 0
  integer(c_int), parameter :: WEFT_INVALID = 1
  integer(c_int), parameter :: WEFT_NO_MEMORY = 2
  integer(c_int), parameter :: WEFT_NO_DEVICE = 3
  integer(c_int), parameter :: WEFT_UNSUPPORTED = 4
  integer(c_int), parameter :: WEFT_BUSY = 5
  integer(c_int), parameter :: WEFT_COMPILE_ERROR = 6
  integer(c_int), parameter :: WEFT_DEVICE_ERROR = 7
  integer(c_int), parameter :: WEFT_DEVICE_LOST = 8
  integer(c_int), parameter :: WEFT_IO_ERROR = 9
  integer(c_int), parameter :: WEFT_BAD_FILE = 10
  integer(c_int), parameter :: WEFT_NOT_CONVERGED = 11
  integer(c_int), parameter :: WEFT_BREAKDOWN = 12
  integer(c_int), parameter :: WEFT_STOPPED = 13
  integer(c_int), parameter :: WEFT_F64 = 0
  integer(c_int), parameter :: WEFT_F32 = 1
  integer(c_int), parameter :: WEFT_I8 = 2
  integer(c_int), parameter :: WEFT_I16 = 3
  integer(c_int), parameter :: WEFT_I32 = 4
  integer(c_int), parameter :: WEFT_I64 = 5
  integer(c_int), parameter :: WEFT_U8 = 6
  integer(c_int), parameter :: WEFT_U16 = 7
  integer(c_int), parameter :: WEFT_U32 = 8
  integer(c_int), parameter :: WEFT_U64 = 9
  integer(c_int), parameter :: WEFT_C128 = 10
  integer(c_int), parameter :: WEFT_C64 = 11
  interface
    function weft_error_status() bind(c, name='weft_error_status')
      import
      integer(c_int) :: weft_error_status
    end function
    subroutine weft_error_clear() bind(c, name='weft_error_clear')
      import
    end subroutine
    function weft_type_size(type) bind(c, name='weft_type_size')
      import
      integer(c_int), value :: type
      integer(c_size_t) :: weft_type_size
    end function
  end interface

  ! weft/device.h
  type, bind(c) :: weft_context
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_SIMD = 0
  integer(c_int), parameter :: WEFT_SIMT = 1
  integer(c_int), parameter :: WEFT_CAN_FP64 = 1
  integer(c_int), parameter :: WEFT_CAN_COMPILE = 2
  integer(c_int), parameter :: WEFT_CAN_HOST_ACCESS = 4
  integer(c_int), parameter :: WEFT_CAN_GRAPHS = 8
  integer(c_int), parameter :: WEFT_CAN_LOOP = 16
  integer(c_int), parameter :: WEFT_CAN_PLACE = 32
  integer(c_int), parameter :: WEFT_CAN_TRACE = 64
  integer(c_int), parameter :: WEFT_CAN_ISOLATE = 128
  integer(c_int), parameter :: WEFT_CAN_NATIVE = 256
  integer(c_int), parameter :: WEFT_CAN_BUILTINS = 512
  integer(c_int), parameter :: WEFT_CAN_EXTEND = 1024
  integer(c_int), parameter :: WEFT_CAN_PIPES = 2048
  integer(c_int), parameter :: WEFT_CAN_COUNT = 4096
  type, bind(c) :: weft_device_info
    integer(c_size_t) :: size = 240
    character(kind=c_char) :: name(32) = c_null_char
    character(kind=c_char) :: model(128) = c_null_char
    integer(c_int) :: device_class = 0
    integer(c_int32_t) :: capabilities = 0
    integer(c_int64_t) :: memory_bytes = 0
    integer(c_int64_t) :: cache_bytes = 0
    integer(c_int32_t) :: subs = 0
    integer(c_int32_t) :: clusters = 0
    integer(c_int32_t) :: cores = 0
    integer(c_int32_t) :: vector_bytes = 0
    integer(c_int32_t) :: subgroup_lanes = 0
    integer(c_int32_t) :: speed_rank = 0
    integer(c_int32_t) :: all_clusters = 0
    integer(c_int32_t) :: batch = 0
    integer(c_int32_t) :: most_arguments = 0
    integer(c_int64_t) :: local_bytes = 0
  end type
  type, bind(c) :: weft_counters
    integer(c_size_t) :: size = 96
    integer(c_int64_t) :: compiles = 0
    integer(c_int64_t) :: cache_loads = 0
    integer(c_int64_t) :: launches = 0
    integer(c_int64_t) :: replays = 0
    integer(c_int64_t) :: allocations = 0
    integer(c_int64_t) :: uploads = 0
    integer(c_int64_t) :: downloads = 0
    integer(c_int64_t) :: waits = 0
    integer(c_int64_t) :: bytes_in_use = 0
    integer(c_int64_t) :: bytes_pooled = 0
    real(c_double) :: compile_seconds = 0
  end type
  interface
    function weft_target_count() bind(c, name='weft_target_count')
      import
      integer(c_int) :: weft_target_count
    end function
    subroutine weft_close(context) bind(c, name='weft_close')
      import
      type(weft_context), value :: context
    end subroutine
    function weft_context_counters(context, counters) bind(c, name='weft_context_counters')
      import
      type(weft_context), value :: context
      type(weft_counters), intent(inout), optional :: counters
      integer(c_int) :: weft_context_counters
    end function
  end interface

  ! weft/memory.h
  integer(c_int), parameter :: WEFT_MEMORY_DEVICE = 0
  integer(c_int), parameter :: WEFT_MEMORY_PINNED = 1
  integer(c_int), parameter :: WEFT_MEMORY_SHARED = 2
  integer(c_int), parameter :: WEFT_MEMORY_UNKNOWN = 3
  abstract interface
    subroutine weft_memory_release(user, memory) bind(c)
      import
      type(c_ptr), value :: user
      type(c_ptr), value :: memory
    end subroutine
  end interface
  type, bind(c) :: weft_pointer_info
    integer(c_size_t) :: size = 40
    integer(c_int) :: kind = 0
    type(c_ptr) :: base = c_null_ptr
    integer(c_size_t) :: bytes = 0
    integer(c_size_t) :: offset = 0
  end type
  interface
    function weft_alloc(context, bytes) bind(c, name='weft_alloc')
      import
      type(weft_context), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr) :: weft_alloc
    end function
    function weft_alloc_zeroed(context, bytes) bind(c, name='weft_alloc_zeroed')
      import
      type(weft_context), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr) :: weft_alloc_zeroed
    end function
    function weft_alloc_pinned(context, bytes) bind(c, name='weft_alloc_pinned')
      import
      type(weft_context), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr) :: weft_alloc_pinned
    end function
    function weft_alloc_shared(context, bytes) bind(c, name='weft_alloc_shared')
      import
      type(weft_context), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr) :: weft_alloc_shared
    end function
    function weft_free(context, memory) bind(c, name='weft_free')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: memory
      integer(c_int) :: weft_free
    end function
    function weft_trim(context) bind(c, name='weft_trim')
      import
      type(weft_context), value :: context
      integer(c_int) :: weft_trim
    end function
    function weft_memory_available(context, bytes) bind(c, name='weft_memory_available')
      import
      type(weft_context), value :: context
      integer(c_int64_t), intent(inout), optional :: bytes
      integer(c_int) :: weft_memory_available
    end function
    function weft_pointer_describe(context, pointer, info) bind(c, name='weft_pointer_describe')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: pointer
      type(weft_pointer_info), intent(inout), optional :: info
      integer(c_int) :: weft_pointer_describe
    end function
  end interface

  ! weft/stream.h
  type, bind(c) :: weft_job
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_stream
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_event
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_stream_options
    integer(c_size_t) :: size = 32
    type(c_ptr) :: name = c_null_ptr
    type(weft_job) :: job = weft_job()
    integer(c_int32_t) :: priority = 0
    integer(c_int32_t) :: queue_length = 0
  end type
  abstract interface
    subroutine weft_callback(user, status) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int), value :: status
    end subroutine
  end interface
  interface
    function weft_job_create(context, subs) bind(c, name='weft_job_create')
      import
      type(weft_context), value :: context
      integer(c_int), value :: subs
      type(weft_job) :: weft_job_create
    end function
    subroutine weft_job_release(job) bind(c, name='weft_job_release')
      import
      type(weft_job), value :: job
    end subroutine
    function weft_job_resize(job, subs) bind(c, name='weft_job_resize')
      import
      type(weft_job), value :: job
      integer(c_int), value :: subs
      integer(c_int) :: weft_job_resize
    end function
    function weft_subs_available(context) bind(c, name='weft_subs_available')
      import
      type(weft_context), value :: context
      integer(c_int) :: weft_subs_available
    end function
    function weft_job_subs(job) bind(c, name='weft_job_subs')
      import
      type(weft_job), value :: job
      integer(c_int) :: weft_job_subs
    end function
    function weft_job_list_subs(job, subs, count) bind(c, name='weft_job_list_subs')
      import
      type(weft_job), value :: job
      integer(c_int32_t), intent(inout), optional :: subs(*)
      integer(c_int), value :: count
      integer(c_int) :: weft_job_list_subs
    end function
    function weft_job_stream(job) bind(c, name='weft_job_stream')
      import
      type(weft_job), value :: job
      type(weft_stream) :: weft_job_stream
    end function
    function weft_stream_create(context, options) bind(c, name='weft_stream_create')
      import
      type(weft_context), value :: context
      type(weft_stream_options), intent(in), optional :: options
      type(weft_stream) :: weft_stream_create
    end function
    subroutine weft_stream_release(stream) bind(c, name='weft_stream_release')
      import
      type(weft_stream), value :: stream
    end subroutine
    function weft_current_stream(context) bind(c, name='weft_current_stream')
      import
      type(weft_context), value :: context
      type(weft_stream) :: weft_current_stream
    end function
    function weft_thread_stream(context) bind(c, name='weft_thread_stream')
      import
      type(weft_context), value :: context
      type(weft_stream) :: weft_thread_stream
    end function
    function weft_use_stream(context, stream) bind(c, name='weft_use_stream')
      import
      type(weft_context), value :: context
      type(weft_stream), value :: stream
      integer(c_int) :: weft_use_stream
    end function
    function weft_stream_wait(stream) bind(c, name='weft_stream_wait')
      import
      type(weft_stream), value :: stream
      integer(c_int) :: weft_stream_wait
    end function
    function weft_synchronize(context) bind(c, name='weft_synchronize')
      import
      type(weft_context), value :: context
      integer(c_int) :: weft_synchronize
    end function
    function weft_synchronize_thread(context) bind(c, name='weft_synchronize_thread')
      import
      type(weft_context), value :: context
      integer(c_int) :: weft_synchronize_thread
    end function
    function weft_upload(stream, to, host, bytes) bind(c, name='weft_upload')
      import
      type(weft_stream), value :: stream
      type(c_ptr), value :: to
      type(c_ptr), value :: host
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_upload
    end function
    function weft_download(stream, host, from, bytes) bind(c, name='weft_download')
      import
      type(weft_stream), value :: stream
      type(c_ptr), value :: host
      type(c_ptr), value :: from
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_download
    end function
    function weft_copy(stream, to, from, bytes) bind(c, name='weft_copy')
      import
      type(weft_stream), value :: stream
      type(c_ptr), value :: to
      type(c_ptr), value :: from
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_copy
    end function
    function weft_memset(stream, to, value, bytes) bind(c, name='weft_memset')
      import
      type(weft_stream), value :: stream
      type(c_ptr), value :: to
      integer(c_int8_t), value :: value
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_memset
    end function
    function weft_fill_pattern(stream, to, pattern, pattern_bytes, bytes) bind(c, &
        name='weft_fill_pattern')
      import
      type(weft_stream), value :: stream
      type(c_ptr), value :: to
      type(c_ptr), value :: pattern
      integer(c_size_t), value :: pattern_bytes
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_fill_pattern
    end function
    function weft_stream_callback(stream, callback, user) bind(c, name='weft_stream_callback')
      import
      type(weft_stream), value :: stream
      procedure(weft_callback), optional :: callback
      type(c_ptr), value :: user
      integer(c_int) :: weft_stream_callback
    end function
    function weft_launch_callback(stream, callback, user) bind(c, name='weft_launch_callback')
      import
      type(weft_stream), value :: stream
      procedure(weft_callback), optional :: callback
      type(c_ptr), value :: user
      integer(c_int) :: weft_launch_callback
    end function
    function weft_event_create(context) bind(c, name='weft_event_create')
      import
      type(weft_context), value :: context
      type(weft_event) :: weft_event_create
    end function
    subroutine weft_event_release(event) bind(c, name='weft_event_release')
      import
      type(weft_event), value :: event
    end subroutine
    function weft_event_record(event, stream) bind(c, name='weft_event_record')
      import
      type(weft_event), value :: event
      type(weft_stream), value :: stream
      integer(c_int) :: weft_event_record
    end function
    function weft_event_query(event, complete) bind(c, name='weft_event_query')
      import
      type(weft_event), value :: event
      logical(c_bool), intent(inout), optional :: complete
      integer(c_int) :: weft_event_query
    end function
    function weft_event_wait(event) bind(c, name='weft_event_wait')
      import
      type(weft_event), value :: event
      integer(c_int) :: weft_event_wait
    end function
    function weft_event_wait_for(event, seconds) bind(c, name='weft_event_wait_for')
      import
      type(weft_event), value :: event
      real(c_double), value :: seconds
      integer(c_int) :: weft_event_wait_for
    end function
    function weft_stream_after(stream, event) bind(c, name='weft_stream_after')
      import
      type(weft_stream), value :: stream
      type(weft_event), value :: event
      integer(c_int) :: weft_stream_after
    end function
    function weft_event_elapsed(start, end, seconds) bind(c, name='weft_event_elapsed')
      import
      type(weft_event), value :: start
      type(weft_event), value :: end
      real(c_double), intent(inout), optional :: seconds
      integer(c_int) :: weft_event_elapsed
    end function
  end interface

  ! weft/kernel.h
  type, bind(c) :: weft_module
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_function
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_MODULE_SOURCE = 0
  integer(c_int), parameter :: WEFT_MODULE_COMPILED = 1
  integer(c_int), parameter :: WEFT_MODULE_NATIVE_SOURCE = 2
  integer(c_int), parameter :: WEFT_MODULE_NATIVE_CODE = 3
  integer(c_int), parameter :: WEFT_MAX_ARGS = 256
  integer(c_int), parameter :: WEFT_MAX_RANK = 4
  type, bind(c) :: weft_ndarray
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: type = 0
    integer(c_int32_t) :: rank = 0
    integer(c_int64_t) :: shape(WEFT_MAX_RANK) = 0
  end type
  integer(c_int), parameter :: WEFT_ARG_BYTES = 0
  integer(c_int), parameter :: WEFT_ARG_INTEGER = 1
  integer(c_int), parameter :: WEFT_ARG_REAL = 2
  integer(c_int), parameter :: WEFT_ARG_NDARRAY_ = 3
  integer(c_int), parameter :: WEFT_ARG_PIPE_ = 4
  type, bind(c) :: weft_arg
    integer(c_int64_t) :: as = 0
    integer(c_int32_t) :: bytes = 0
    integer(c_int16_t) :: is_pointer = 0
    integer(c_int16_t) :: kind = 0
  end type
  type, bind(c) :: weft_grid
    integer(c_int32_t) :: groups(3) = 0
    integer(c_int32_t) :: lanes(3) = 0
    integer(c_int32_t) :: local_bytes = 0
  end type
  interface
    subroutine weft_compiled_release(compiled) bind(c, name='weft_compiled_release')
      import
      type(c_ptr), value :: compiled
    end subroutine
    subroutine weft_module_release(module) bind(c, name='weft_module_release')
      import
      type(weft_module), value :: module
    end subroutine
    function weft_arg_pointer(device_pointer) bind(c, name='weft_arg_pointer')
      import
      type(c_ptr), value :: device_pointer
      type(weft_arg) :: weft_arg_pointer
    end function
    function weft_arg_f64(value) bind(c, name='weft_arg_f64')
      import
      real(c_double), value :: value
      type(weft_arg) :: weft_arg_f64
    end function
    function weft_arg_f32(value) bind(c, name='weft_arg_f32')
      import
      real(c_float), value :: value
      type(weft_arg) :: weft_arg_f32
    end function
    function weft_arg_i64(value) bind(c, name='weft_arg_i64')
      import
      integer(c_int64_t), value :: value
      type(weft_arg) :: weft_arg_i64
    end function
    function weft_arg_i32(value) bind(c, name='weft_arg_i32')
      import
      integer(c_int32_t), value :: value
      type(weft_arg) :: weft_arg_i32
    end function
    function weft_arg_constant(value, bytes) bind(c, name='weft_arg_constant')
      import
      type(c_ptr), value :: value
      integer(c_size_t), value :: bytes
      type(weft_arg) :: weft_arg_constant
    end function
    function weft_arg_ndarray(array) bind(c, name='weft_arg_ndarray')
      import
      type(weft_ndarray), intent(in), optional, target :: array
      type(weft_arg) :: weft_arg_ndarray
    end function
    function weft_launch(stream, function, tasks, args, arg_count) bind(c, name='weft_launch')
      import
      type(weft_stream), value :: stream
      type(weft_function), value :: function
      integer(c_int64_t), value :: tasks
      type(weft_arg), intent(in), optional :: args(*)
      integer(c_int), value :: arg_count
      integer(c_int) :: weft_launch
    end function
    function weft_launch_grid(stream, function, grid, args, arg_count) bind(c, &
        name='weft_launch_grid')
      import
      type(weft_stream), value :: stream
      type(weft_function), value :: function
      type(weft_grid), intent(in), optional :: grid
      type(weft_arg), intent(in), optional :: args(*)
      integer(c_int), value :: arg_count
      integer(c_int) :: weft_launch_grid
    end function
  end interface

  ! weft/map.h
  type, bind(c) :: weft_task_map
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_SPREAD = 0
  integer(c_int), parameter :: WEFT_COMPACT = 1
  type, bind(c) :: weft_task_map_options
    integer(c_size_t) :: size = 64
    type(weft_stream) :: stream = weft_stream()
    integer(c_int64_t) :: batch = 0
    integer(c_int64_t) :: cluster_mask = 0
    integer(c_int) :: locality = 0
    logical(c_bool) :: statistics = .false.
    type(c_funptr) :: on_complete = c_null_funptr
    type(c_funptr) :: on_error = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_MAP_IDLE = 0
  integer(c_int), parameter :: WEFT_MAP_RUNNING = 1
  integer(c_int), parameter :: WEFT_MAP_COMPLETE = 2
  integer(c_int), parameter :: WEFT_MAP_FAILED = 3
  type, bind(c) :: weft_task_map_statistics
    integer(c_size_t) :: size = 64
    integer(c_int64_t) :: runs = 0
    integer(c_int64_t) :: tasks = 0
    integer(c_int64_t) :: batch = 0
    integer(c_int64_t) :: batches = 0
    integer(c_int64_t) :: busy_cores = 0
    integer(c_int64_t) :: busy_clusters = 0
    real(c_double) :: seconds = 0
  end type
  interface
    function weft_task_map_create(function, tasks, args, arg_count, options) bind(c, &
        name='weft_task_map_create')
      import
      type(weft_function), value :: function
      integer(c_int64_t), value :: tasks
      type(weft_arg), intent(in), optional :: args(*)
      integer(c_int), value :: arg_count
      type(weft_task_map_options), intent(in), optional :: options
      type(weft_task_map) :: weft_task_map_create
    end function
    subroutine weft_task_map_release(map) bind(c, name='weft_task_map_release')
      import
      type(weft_task_map), value :: map
    end subroutine
    function weft_task_map_set_args(map, tasks, args, arg_count) bind(c, &
        name='weft_task_map_set_args')
      import
      type(weft_task_map), value :: map
      integer(c_int64_t), value :: tasks
      type(weft_arg), intent(in), optional :: args(*)
      integer(c_int), value :: arg_count
      integer(c_int) :: weft_task_map_set_args
    end function
    function weft_task_map_set_arg(map, index, arg) bind(c, name='weft_task_map_set_arg')
      import
      type(weft_task_map), value :: map
      integer(c_int), value :: index
      type(weft_arg), value :: arg
      integer(c_int) :: weft_task_map_set_arg
    end function
    function weft_task_map_set_options(map, options) bind(c, name='weft_task_map_set_options')
      import
      type(weft_task_map), value :: map
      type(weft_task_map_options), intent(in), optional :: options
      integer(c_int) :: weft_task_map_set_options
    end function
    function weft_task_map_bind(map, stream) bind(c, name='weft_task_map_bind')
      import
      type(weft_task_map), value :: map
      type(weft_stream), value :: stream
      integer(c_int) :: weft_task_map_bind
    end function
    function weft_task_map_run(map) bind(c, name='weft_task_map_run')
      import
      type(weft_task_map), value :: map
      integer(c_int) :: weft_task_map_run
    end function
    function weft_task_map_wait(map) bind(c, name='weft_task_map_wait')
      import
      type(weft_task_map), value :: map
      integer(c_int) :: weft_task_map_wait
    end function
    function weft_task_map_query(map) bind(c, name='weft_task_map_query')
      import
      type(weft_task_map), value :: map
      integer(c_int) :: weft_task_map_query
    end function
    function weft_task_map_measure(map, statistics) bind(c, name='weft_task_map_measure')
      import
      type(weft_task_map), value :: map
      type(weft_task_map_statistics), intent(inout), optional :: statistics
      integer(c_int) :: weft_task_map_measure
    end function
    function weft_task_map_loads(map, tasks, count) bind(c, name='weft_task_map_loads')
      import
      type(weft_task_map), value :: map
      integer(c_int64_t), intent(inout), optional :: tasks(*)
      integer(c_int64_t), value :: count
      integer(c_int) :: weft_task_map_loads
    end function
    function weft_task_map_cores(map, cores, count) bind(c, name='weft_task_map_cores')
      import
      type(weft_task_map), value :: map
      integer(c_int64_t), intent(inout), optional :: cores(*)
      integer(c_int64_t), value :: count
      integer(c_int) :: weft_task_map_cores
    end function
  end interface

  ! weft/recording.h
  type, bind(c) :: weft_recording
    type(c_ptr) :: address = c_null_ptr
  end type
  interface
    function weft_record_begin(stream) bind(c, name='weft_record_begin')
      import
      type(weft_stream), value :: stream
      integer(c_int) :: weft_record_begin
    end function
    function weft_record_end(stream) bind(c, name='weft_record_end')
      import
      type(weft_stream), value :: stream
      type(weft_recording) :: weft_record_end
    end function
    subroutine weft_recording_release(recording) bind(c, name='weft_recording_release')
      import
      type(weft_recording), value :: recording
    end subroutine
    function weft_stream_is_recording(stream) bind(c, name='weft_stream_is_recording')
      import
      type(weft_stream), value :: stream
      logical(c_bool) :: weft_stream_is_recording
    end function
    function weft_recording_kernels(recording) bind(c, name='weft_recording_kernels')
      import
      type(weft_recording), value :: recording
      integer(c_int) :: weft_recording_kernels
    end function
    function weft_recording_set_copy(recording, index, to, from, bytes) bind(c, &
        name='weft_recording_set_copy')
      import
      type(weft_recording), value :: recording
      integer(c_int), value :: index
      type(c_ptr), value :: to
      type(c_ptr), value :: from
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_recording_set_copy
    end function
    function weft_recording_set_fill(recording, index, to, pattern, pattern_bytes, bytes) bind(c, &
        name='weft_recording_set_fill')
      import
      type(weft_recording), value :: recording
      integer(c_int), value :: index
      type(c_ptr), value :: to
      type(c_ptr), value :: pattern
      integer(c_size_t), value :: pattern_bytes
      integer(c_size_t), value :: bytes
      integer(c_int) :: weft_recording_set_fill
    end function
    function weft_replay(recording, stream) bind(c, name='weft_replay')
      import
      type(weft_recording), value :: recording
      type(weft_stream), value :: stream
      integer(c_int) :: weft_replay
    end function
    function weft_repeat(recording, stream, stop, stop_type, max, count) bind(c, &
        name='weft_repeat')
      import
      type(weft_recording), value :: recording
      type(weft_stream), value :: stream
      type(c_ptr), value :: stop
      integer(c_int), value :: stop_type
      integer(c_int64_t), value :: max
      type(c_ptr), value :: count
      integer(c_int) :: weft_repeat
    end function
  end interface

  ! weft/query.h
  type, bind(c) :: weft_query_pool
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_MAX_QUERIES = 65536
  integer(c_int), parameter :: WEFT_MAX_QUERY_COUNTERS = 32
  interface
    function weft_query_pool_create(context, queries, counters, counter_count) bind(c, &
        name='weft_query_pool_create')
      import
      type(weft_context), value :: context
      integer(c_int), value :: queries
      type(c_ptr), intent(in), optional :: counters(*)
      integer(c_int), value :: counter_count
      type(weft_query_pool) :: weft_query_pool_create
    end function
    subroutine weft_query_pool_release(pool) bind(c, name='weft_query_pool_release')
      import
      type(weft_query_pool), value :: pool
    end subroutine
    function weft_query_begin(pool, query, stream) bind(c, name='weft_query_begin')
      import
      type(weft_query_pool), value :: pool
      integer(c_int), value :: query
      type(weft_stream), value :: stream
      integer(c_int) :: weft_query_begin
    end function
    function weft_query_end(pool, query, stream) bind(c, name='weft_query_end')
      import
      type(weft_query_pool), value :: pool
      integer(c_int), value :: query
      type(weft_stream), value :: stream
      integer(c_int) :: weft_query_end
    end function
    function weft_query_ready(pool, query, ready) bind(c, name='weft_query_ready')
      import
      type(weft_query_pool), value :: pool
      integer(c_int), value :: query
      logical(c_bool), intent(inout), optional :: ready
      integer(c_int) :: weft_query_ready
    end function
    function weft_query_seconds(pool, query, seconds) bind(c, name='weft_query_seconds')
      import
      type(weft_query_pool), value :: pool
      integer(c_int), value :: query
      real(c_double), intent(inout), optional :: seconds
      integer(c_int) :: weft_query_seconds
    end function
    function weft_query_counts(pool, query, values, count) bind(c, name='weft_query_counts')
      import
      type(weft_query_pool), value :: pool
      integer(c_int), value :: query
      integer(c_int64_t), intent(inout), optional :: values(*)
      integer(c_int), value :: count
      integer(c_int) :: weft_query_counts
    end function
  end interface

  ! weft/pipe.h
  type, bind(c) :: weft_pipe
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_MAX_STAGES = 1024
  integer(c_int), parameter :: WEFT_MAX_PIPE_DEPTH = 1048576
  integer(c_int), parameter :: WEFT_MAX_PIPE_BYTES = 65535
  type, bind(c) :: weft_pipe_options
    integer(c_size_t) :: size = 32
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: type = 0
    integer(c_int32_t) :: struct_bytes = 0
    integer(c_int32_t) :: depth = 0
    integer(c_int32_t) :: count = 0
  end type
  type, bind(c) :: weft_stage
    type(weft_function) :: function = weft_function()
    type(c_ptr) :: args = c_null_ptr
    integer(c_int) :: arg_count = 0
    type(c_ptr) :: name = c_null_ptr
  end type
  type, bind(c) :: weft_pipe_traffic
    integer(c_size_t) :: size = 72
    type(c_ptr) :: name = c_null_ptr
    integer(c_int32_t) :: count = 0
    integer(c_int32_t) :: depth = 0
    integer(c_int32_t) :: element_bytes = 0
    integer(c_int64_t) :: written = 0
    integer(c_int64_t) :: read = 0
    integer(c_int64_t) :: write_stalls = 0
    integer(c_int64_t) :: read_stalls = 0
    integer(c_int64_t) :: cycles = 0
  end type
  interface
    function weft_pipe_create(context, options) bind(c, name='weft_pipe_create')
      import
      type(weft_context), value :: context
      type(weft_pipe_options), intent(in), optional :: options
      type(weft_pipe) :: weft_pipe_create
    end function
    subroutine weft_pipe_release(pipe) bind(c, name='weft_pipe_release')
      import
      type(weft_pipe), value :: pipe
    end subroutine
    function weft_pipe_at(row, index) bind(c, name='weft_pipe_at')
      import
      type(weft_pipe), value :: row
      integer(c_int), value :: index
      type(weft_pipe) :: weft_pipe_at
    end function
    function weft_arg_pipe(pipe) bind(c, name='weft_arg_pipe')
      import
      type(weft_pipe), value :: pipe
      type(weft_arg) :: weft_arg_pipe
    end function
    function weft_launch_stages(stream, stages, count) bind(c, name='weft_launch_stages')
      import
      type(weft_stream), value :: stream
      type(weft_stage), intent(in), optional :: stages(*)
      integer(c_int), value :: count
      integer(c_int) :: weft_launch_stages
    end function
    function weft_pipe_measure(pipe, stream, traffic) bind(c, name='weft_pipe_measure')
      import
      type(weft_pipe), value :: pipe
      type(weft_stream), value :: stream
      type(weft_pipe_traffic), intent(inout), optional :: traffic
      integer(c_int) :: weft_pipe_measure
    end function
  end interface

  ! weft/builtin.h
  integer(c_int), parameter :: WEFT_PARAMETER_NUMBER = 0
  integer(c_int), parameter :: WEFT_PARAMETER_POINTER = 1
  integer(c_int), parameter :: WEFT_PARAMETER_NDARRAY = 2
  type, bind(c) :: weft_parameter
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: kind = 0
    integer(c_int) :: type = 0
  end type
  type, bind(c) :: weft_builtin
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: summary = c_null_ptr
    type(c_ptr) :: parameters = c_null_ptr
    integer(c_int) :: parameter_count = 0
  end type
  interface
    function weft_module_builtins(context) bind(c, name='weft_module_builtins')
      import
      type(weft_context), value :: context
      type(weft_module) :: weft_module_builtins
    end function
  end interface

  ! weft/vector.h
  type, bind(c) :: weft_vec
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_MAX_OPERANDS = 12
  integer(c_int), parameter :: WEFT_MAX_RESULTS = 8
  type, bind(c) :: weft_op
    integer(c_size_t) :: size = 64
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: result = c_null_ptr
    type(c_ptr) :: parameters = c_null_ptr
    type(c_ptr) :: body = c_null_ptr
    type(c_ptr) :: helpers = c_null_ptr
    type(c_ptr) :: file = c_null_ptr
    integer(c_int) :: line = 0
  end type
  integer(c_int), parameter :: WEFT_READ_ = 1
  integer(c_int), parameter :: WEFT_WRITE_ = 2
  integer(c_int), parameter :: WEFT_READ_WRITE = 3
  type, bind(c) :: weft_vec_arg
    type(weft_vec) :: vector = weft_vec()
    integer(c_int) :: access = 0
    type(weft_arg) :: value = weft_arg()
  end type
  type, bind(c) :: weft_kernel_report
    integer(c_size_t) :: size = 64
    integer(c_int) :: index = 0
    integer(c_int) :: count = 0
    integer(c_int64_t) :: length = 0
    integer(c_int) :: loads = 0
    integer(c_int) :: stores = 0
    integer(c_int) :: temporaries = 0
    type(c_ptr) :: steps = c_null_ptr
    type(c_ptr) :: reasons = c_null_ptr
    type(c_ptr) :: source = c_null_ptr
  end type
  abstract interface
    subroutine weft_explainer(user, report) bind(c)
      import
      type(c_ptr), value :: user
      type(weft_kernel_report), intent(in) :: report
    end subroutine
  end interface
  interface
    function weft_vec_zeros(context, type, length) bind(c, name='weft_vec_zeros')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(weft_vec) :: weft_vec_zeros
    end function
    function weft_vec_full(context, type, length, value) bind(c, name='weft_vec_full')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      real(c_double), value :: value
      type(weft_vec) :: weft_vec_full
    end function
    function weft_vec_from(context, type, length, host) bind(c, name='weft_vec_from')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(c_ptr), value :: host
      type(weft_vec) :: weft_vec_from
    end function
    function weft_vec_copy(source) bind(c, name='weft_vec_copy')
      import
      type(weft_vec), value :: source
      type(weft_vec) :: weft_vec_copy
    end function
    function weft_vec_wrap(context, type, length, memory) bind(c, name='weft_vec_wrap')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(c_ptr), value :: memory
      type(weft_vec) :: weft_vec_wrap
    end function
    function weft_vec_view(vector, first, length) bind(c, name='weft_vec_view')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: first
      integer(c_int64_t), value :: length
      type(weft_vec) :: weft_vec_view
    end function
    function weft_vec_slice(vector, first, length, step) bind(c, name='weft_vec_slice')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: first
      integer(c_int64_t), value :: length
      integer(c_int64_t), value :: step
      type(weft_vec) :: weft_vec_slice
    end function
    function weft_vec_element(vector, index) bind(c, name='weft_vec_element')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      type(weft_vec) :: weft_vec_element
    end function
    function weft_scalar(context, type, value) bind(c, name='weft_scalar')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      real(c_double), value :: value
      type(weft_vec) :: weft_scalar
    end function
    function weft_keep(expression) bind(c, name='weft_keep')
      import
      type(weft_vec), value :: expression
      type(weft_vec) :: weft_keep
    end function
    subroutine weft_vec_release(vector) bind(c, name='weft_vec_release')
      import
      type(weft_vec), value :: vector
    end subroutine
    function weft_vec_length(vector) bind(c, name='weft_vec_length')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t) :: weft_vec_length
    end function
    function weft_vec_type(vector) bind(c, name='weft_vec_type')
      import
      type(weft_vec), value :: vector
      integer(c_int) :: weft_vec_type
    end function
    function weft_vec_context(vector) bind(c, name='weft_vec_context')
      import
      type(weft_vec), value :: vector
      type(weft_context) :: weft_vec_context
    end function
    function weft_literal(value) bind(c, name='weft_literal')
      import
      real(c_double), value :: value
      type(weft_vec) :: weft_literal
    end function
    function weft_literal_int(value) bind(c, name='weft_literal_int')
      import
      integer(c_int64_t), value :: value
      type(weft_vec) :: weft_literal_int
    end function
    function weft_literal_uint(value) bind(c, name='weft_literal_uint')
      import
      integer(c_int64_t), value :: value
      type(weft_vec) :: weft_literal_uint
    end function
    function weft_literal_complex(re, im) bind(c, name='weft_literal_complex')
      import
      real(c_double), value :: re
      real(c_double), value :: im
      type(weft_vec) :: weft_literal_complex
    end function
    function weft_index(context, type, length) bind(c, name='weft_index')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(weft_vec) :: weft_index
    end function
    function weft_constant(context, type, length, value) bind(c, name='weft_constant')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      real(c_double), value :: value
      type(weft_vec) :: weft_constant
    end function
    function weft_add(a, b) bind(c, name='weft_add')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_add
    end function
    function weft_sub(a, b) bind(c, name='weft_sub')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_sub
    end function
    function weft_mul(a, b) bind(c, name='weft_mul')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_mul
    end function
    function weft_div(a, b) bind(c, name='weft_div')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_div
    end function
    function weft_mod(a, b) bind(c, name='weft_mod')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_mod
    end function
    function weft_fma(a, b, c) bind(c, name='weft_fma')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec), value :: c
      type(weft_vec) :: weft_fma
    end function
    function weft_minimum(a, b) bind(c, name='weft_minimum')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_minimum
    end function
    function weft_maximum(a, b) bind(c, name='weft_maximum')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_maximum
    end function
    function weft_neg(a) bind(c, name='weft_neg')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_neg
    end function
    function weft_abs(a) bind(c, name='weft_abs')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_abs
    end function
    function weft_floor(a) bind(c, name='weft_floor')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_floor
    end function
    function weft_ceil(a) bind(c, name='weft_ceil')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_ceil
    end function
    function weft_sqrt(a) bind(c, name='weft_sqrt')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_sqrt
    end function
    function weft_exp(a) bind(c, name='weft_exp')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_exp
    end function
    function weft_log(a) bind(c, name='weft_log')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_log
    end function
    function weft_sin(a) bind(c, name='weft_sin')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_sin
    end function
    function weft_cos(a) bind(c, name='weft_cos')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_cos
    end function
    function weft_tan(a) bind(c, name='weft_tan')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_tan
    end function
    function weft_tanh(a) bind(c, name='weft_tanh')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_tanh
    end function
    function weft_erf(a) bind(c, name='weft_erf')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_erf
    end function
    function weft_pow(a, b) bind(c, name='weft_pow')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_pow
    end function
    function weft_atan2(a, b) bind(c, name='weft_atan2')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_atan2
    end function
    function weft_bit_and(a, b) bind(c, name='weft_bit_and')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_bit_and
    end function
    function weft_bit_or(a, b) bind(c, name='weft_bit_or')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_bit_or
    end function
    function weft_bit_xor(a, b) bind(c, name='weft_bit_xor')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_bit_xor
    end function
    function weft_bit_not(a) bind(c, name='weft_bit_not')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_bit_not
    end function
    function weft_left_shift(a, count) bind(c, name='weft_left_shift')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: count
      type(weft_vec) :: weft_left_shift
    end function
    function weft_right_shift(a, count) bind(c, name='weft_right_shift')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: count
      type(weft_vec) :: weft_right_shift
    end function
    function weft_popcount(a) bind(c, name='weft_popcount')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_popcount
    end function
    function weft_cast(a, type) bind(c, name='weft_cast')
      import
      type(weft_vec), value :: a
      integer(c_int), value :: type
      type(weft_vec) :: weft_cast
    end function
    function weft_lt(a, b) bind(c, name='weft_lt')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_lt
    end function
    function weft_le(a, b) bind(c, name='weft_le')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_le
    end function
    function weft_gt(a, b) bind(c, name='weft_gt')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_gt
    end function
    function weft_ge(a, b) bind(c, name='weft_ge')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_ge
    end function
    function weft_eq(a, b) bind(c, name='weft_eq')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_eq
    end function
    function weft_ne(a, b) bind(c, name='weft_ne')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_ne
    end function
    function weft_and(a, b) bind(c, name='weft_and')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_and
    end function
    function weft_or(a, b) bind(c, name='weft_or')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_or
    end function
    function weft_not(a) bind(c, name='weft_not')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_not
    end function
    function weft_isfinite(a) bind(c, name='weft_isfinite')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_isfinite
    end function
    function weft_select(condition, a, b) bind(c, name='weft_select')
      import
      type(weft_vec), value :: condition
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_select
    end function
    function weft_sum(a) bind(c, name='weft_sum')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_sum
    end function
    function weft_dot(a, b) bind(c, name='weft_dot')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_dot
    end function
    function weft_norm(a) bind(c, name='weft_norm')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_norm
    end function
    function weft_min(a) bind(c, name='weft_min')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_min
    end function
    function weft_max(a) bind(c, name='weft_max')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_max
    end function
    function weft_argmin(a) bind(c, name='weft_argmin')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_argmin
    end function
    function weft_argmax(a) bind(c, name='weft_argmax')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_argmax
    end function
    function weft_mean(a) bind(c, name='weft_mean')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_mean
    end function
    function weft_variance(a, ddof) bind(c, name='weft_variance')
      import
      type(weft_vec), value :: a
      integer(c_int64_t), value :: ddof
      type(weft_vec) :: weft_variance
    end function
    function weft_gather(a, indices) bind(c, name='weft_gather')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: indices
      type(weft_vec) :: weft_gather
    end function
    function weft_shift(a, offset, fill) bind(c, name='weft_shift')
      import
      type(weft_vec), value :: a
      integer(c_int64_t), value :: offset
      type(weft_vec), value :: fill
      type(weft_vec) :: weft_shift
    end function
    function weft_prefix_sum(a) bind(c, name='weft_prefix_sum')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_prefix_sum
    end function
    function weft_filter(a, keep) bind(c, name='weft_filter')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: keep
      type(weft_vec) :: weft_filter
    end function
    function weft_map_list(op, operands, count) bind(c, name='weft_map_list')
      import
      type(weft_op), intent(in), optional :: op
      type(weft_vec), intent(in), optional :: operands(*)
      integer(c_int), value :: count
      type(weft_vec) :: weft_map_list
    end function
    function weft_map_into_list(op, destinations, destination_count, operands, count) bind(c, &
        name='weft_map_into_list')
      import
      type(weft_op), intent(in), optional :: op
      type(weft_vec), intent(in), optional :: destinations(*)
      integer(c_int), value :: destination_count
      type(weft_vec), intent(in), optional :: operands(*)
      integer(c_int), value :: count
      integer(c_int) :: weft_map_into_list
    end function
    function weft_map_pair_list(op, first, second, operands, count) bind(c, &
        name='weft_map_pair_list')
      import
      type(weft_op), intent(in), optional :: op
      type(weft_vec), value :: first
      type(weft_vec), value :: second
      type(weft_vec), intent(in), optional :: operands(*)
      integer(c_int), value :: count
      integer(c_int) :: weft_map_pair_list
    end function
    function weft_reduce(op, identity, a) bind(c, name='weft_reduce')
      import
      type(weft_op), intent(in), optional :: op
      type(weft_vec), value :: identity
      type(weft_vec), value :: a
      type(weft_vec) :: weft_reduce
    end function
    function weft_reduce_commutative(op, identity, a) bind(c, name='weft_reduce_commutative')
      import
      type(weft_op), intent(in), optional :: op
      type(weft_vec), value :: identity
      type(weft_vec), value :: a
      type(weft_vec) :: weft_reduce_commutative
    end function
    function weft_scan(op, identity, a) bind(c, name='weft_scan')
      import
      type(weft_op), intent(in), optional :: op
      type(weft_vec), value :: identity
      type(weft_vec), value :: a
      type(weft_vec) :: weft_scan
    end function
    function weft_assign(destination, value) bind(c, name='weft_assign')
      import
      type(weft_vec), value :: destination
      type(weft_vec), value :: value
      integer(c_int) :: weft_assign
    end function
    function weft_store(destination, value) bind(c, name='weft_store')
      import
      type(weft_vec), value :: destination
      type(weft_vec), value :: value
      type(weft_vec) :: weft_store
    end function
    function weft_fill_sequence(vector, first, step) bind(c, name='weft_fill_sequence')
      import
      type(weft_vec), value :: vector
      real(c_double), value :: first
      real(c_double), value :: step
      integer(c_int) :: weft_fill_sequence
    end function
    function weft_flush(context) bind(c, name='weft_flush')
      import
      type(weft_context), value :: context
      integer(c_int) :: weft_flush
    end function
    function weft_repeat_until(recording, stop, max, count) bind(c, name='weft_repeat_until')
      import
      type(weft_recording), value :: recording
      type(weft_vec), value :: stop
      integer(c_int64_t), value :: max
      type(weft_vec), value :: count
      integer(c_int) :: weft_repeat_until
    end function
    function weft_get(vector, index, value) bind(c, name='weft_get')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      real(c_double), intent(inout), optional :: value
      integer(c_int) :: weft_get
    end function
    function weft_set(vector, index, value) bind(c, name='weft_set')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      real(c_double), value :: value
      integer(c_int) :: weft_set
    end function
    function weft_get_complex(vector, index, value) bind(c, name='weft_get_complex')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      complex(c_double_complex), intent(inout), optional :: value
      integer(c_int) :: weft_get_complex
    end function
    function weft_read(vector, host) bind(c, name='weft_read')
      import
      type(weft_vec), value :: vector
      type(c_ptr), value :: host
      integer(c_int) :: weft_read
    end function
    function weft_write(vector, host) bind(c, name='weft_write')
      import
      type(weft_vec), value :: vector
      type(c_ptr), value :: host
      integer(c_int) :: weft_write
    end function
    function weft_read_queued(vector, host) bind(c, name='weft_read_queued')
      import
      type(weft_vec), value :: vector
      type(c_ptr), value :: host
      integer(c_int) :: weft_read_queued
    end function
    function weft_write_queued(vector, host) bind(c, name='weft_write_queued')
      import
      type(weft_vec), value :: vector
      type(c_ptr), value :: host
      integer(c_int) :: weft_write_queued
    end function
    function weft_vec_full_literal(context, type, length, value) bind(c, &
        name='weft_vec_full_literal')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(weft_vec), value :: value
      type(weft_vec) :: weft_vec_full_literal
    end function
    function weft_scalar_literal(context, type, value) bind(c, name='weft_scalar_literal')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      type(weft_vec), value :: value
      type(weft_vec) :: weft_scalar_literal
    end function
    function weft_constant_literal(context, type, length, value) bind(c, &
        name='weft_constant_literal')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(weft_vec), value :: value
      type(weft_vec) :: weft_constant_literal
    end function
    function weft_fill_sequence_literal(vector, first, step) bind(c, &
        name='weft_fill_sequence_literal')
      import
      type(weft_vec), value :: vector
      type(weft_vec), value :: first
      type(weft_vec), value :: step
      integer(c_int) :: weft_fill_sequence_literal
    end function
    function weft_set_literal(vector, index, value) bind(c, name='weft_set_literal')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      type(weft_vec), value :: value
      integer(c_int) :: weft_set_literal
    end function
    function weft_get_int(vector, index, value) bind(c, name='weft_get_int')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(inout), optional :: value
      integer(c_int) :: weft_get_int
    end function
    function weft_get_uint(vector, index, value) bind(c, name='weft_get_uint')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t), value :: index
      integer(c_int64_t), intent(inout), optional :: value
      integer(c_int) :: weft_get_uint
    end function
    function weft_acquire(vector, access, memory, stream) bind(c, name='weft_acquire')
      import
      type(weft_vec), value :: vector
      integer(c_int), value :: access
      type(c_ptr), intent(inout), optional :: memory
      type(weft_stream), intent(inout), optional :: stream
      integer(c_int) :: weft_acquire
    end function
    function weft_restore(vector) bind(c, name='weft_restore')
      import
      type(weft_vec), value :: vector
      integer(c_int) :: weft_restore
    end function
    function weft_vec_launch(context, function, tasks, args, arg_count) bind(c, &
        name='weft_vec_launch')
      import
      type(weft_context), value :: context
      type(weft_function), value :: function
      integer(c_int64_t), value :: tasks
      type(weft_vec_arg), intent(in), optional :: args(*)
      integer(c_int), value :: arg_count
      integer(c_int) :: weft_vec_launch
    end function
    function weft_explain(context, explainer, user) bind(c, name='weft_explain')
      import
      type(weft_context), value :: context
      procedure(weft_explainer), optional :: explainer
      type(c_ptr), value :: user
      integer(c_int) :: weft_explain
    end function
  end interface

  ! weft/space.h
  type, bind(c) :: weft_space
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_space_info
    integer(c_size_t) :: size = 56
    type(weft_context) :: context = weft_context()
    integer(c_int64_t) :: length = 0
    integer(c_int64_t) :: first = 0
    integer(c_int64_t) :: count = 0
    integer(c_int32_t) :: rank = 0
    integer(c_int32_t) :: ranks = 0
    integer(c_int64_t) :: key = 0
  end type
  type, bind(c) :: weft_halo
    type(c_ptr) :: address = c_null_ptr
  end type
  interface
    function weft_space_describe(space, info) bind(c, name='weft_space_describe')
      import
      type(weft_space), value :: space
      type(weft_space_info), intent(inout), optional :: info
      integer(c_int) :: weft_space_describe
    end function
    function weft_space_retain(space) bind(c, name='weft_space_retain')
      import
      type(weft_space), value :: space
      type(weft_space) :: weft_space_retain
    end function
    subroutine weft_space_release(space) bind(c, name='weft_space_release')
      import
      type(weft_space), value :: space
    end subroutine
    function weft_space_matches(a, b) bind(c, name='weft_space_matches')
      import
      type(weft_space), value :: a
      type(weft_space), value :: b
      logical(c_bool) :: weft_space_matches
    end function
    function weft_space_range(space, value, least, greatest) bind(c, name='weft_space_range')
      import
      type(weft_space), value :: space
      real(c_double), value :: value
      real(c_double), intent(inout), optional :: least
      real(c_double), intent(inout), optional :: greatest
      integer(c_int) :: weft_space_range
    end function
    function weft_space_fail(space) bind(c, name='weft_space_fail')
      import
      type(weft_space), value :: space
      integer(c_int) :: weft_space_fail
    end function
    function weft_vec_zeros_in(space, type) bind(c, name='weft_vec_zeros_in')
      import
      type(weft_space), value :: space
      integer(c_int), value :: type
      type(weft_vec) :: weft_vec_zeros_in
    end function
    function weft_index_in(space, type) bind(c, name='weft_index_in')
      import
      type(weft_space), value :: space
      integer(c_int), value :: type
      type(weft_vec) :: weft_index_in
    end function
    function weft_vec_space(vector) bind(c, name='weft_vec_space')
      import
      type(weft_vec), value :: vector
      type(weft_space) :: weft_vec_space
    end function
    function weft_vec_local(vector) bind(c, name='weft_vec_local')
      import
      type(weft_vec), value :: vector
      type(weft_vec) :: weft_vec_local
    end function
    function weft_halo_update(halo, x, ghosts) bind(c, name='weft_halo_update')
      import
      type(weft_halo), value :: halo
      type(weft_vec), value :: x
      type(weft_vec), value :: ghosts
      integer(c_int) :: weft_halo_update
    end function
    function weft_halo_add(halo, ghosts, x) bind(c, name='weft_halo_add')
      import
      type(weft_halo), value :: halo
      type(weft_vec), value :: ghosts
      type(weft_vec), value :: x
      integer(c_int) :: weft_halo_add
    end function
    subroutine weft_halo_release(halo) bind(c, name='weft_halo_release')
      import
      type(weft_halo), value :: halo
    end subroutine
  end interface

  ! weft/block.h
  integer(c_int), parameter :: WEFT_MAX_COLUMNS = 256
  interface
    function weft_block_zeros(context, type, rows, columns) bind(c, name='weft_block_zeros')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: rows
      integer(c_int32_t), value :: columns
      type(weft_vec) :: weft_block_zeros
    end function
    function weft_block_zeros_in(space, type, columns) bind(c, name='weft_block_zeros_in')
      import
      type(weft_space), value :: space
      integer(c_int), value :: type
      integer(c_int32_t), value :: columns
      type(weft_vec) :: weft_block_zeros_in
    end function
    function weft_block_from(context, type, rows, columns, host) bind(c, name='weft_block_from')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: rows
      integer(c_int32_t), value :: columns
      type(c_ptr), value :: host
      type(weft_vec) :: weft_block_from
    end function
    function weft_row(context, type, columns, host) bind(c, name='weft_row')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int32_t), value :: columns
      type(c_ptr), value :: host
      type(weft_vec) :: weft_row
    end function
    function weft_vec_reshape(vector, columns) bind(c, name='weft_vec_reshape')
      import
      type(weft_vec), value :: vector
      integer(c_int32_t), value :: columns
      type(weft_vec) :: weft_vec_reshape
    end function
    function weft_vec_row(block, index) bind(c, name='weft_vec_row')
      import
      type(weft_vec), value :: block
      integer(c_int64_t), value :: index
      type(weft_vec) :: weft_vec_row
    end function
    function weft_vec_rows(vector) bind(c, name='weft_vec_rows')
      import
      type(weft_vec), value :: vector
      integer(c_int64_t) :: weft_vec_rows
    end function
    function weft_vec_columns(vector) bind(c, name='weft_vec_columns')
      import
      type(weft_vec), value :: vector
      integer(c_int32_t) :: weft_vec_columns
    end function
    function weft_columns(a, first, count) bind(c, name='weft_columns')
      import
      type(weft_vec), value :: a
      integer(c_int32_t), value :: first
      integer(c_int32_t), value :: count
      type(weft_vec) :: weft_columns
    end function
    function weft_assign_columns(destination, first, value) bind(c, name='weft_assign_columns')
      import
      type(weft_vec), value :: destination
      integer(c_int32_t), value :: first
      type(weft_vec), value :: value
      integer(c_int) :: weft_assign_columns
    end function
    function weft_sum_across(a) bind(c, name='weft_sum_across')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_sum_across
    end function
    function weft_min_across(a) bind(c, name='weft_min_across')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_min_across
    end function
    function weft_max_across(a) bind(c, name='weft_max_across')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_max_across
    end function
    function weft_norm_across(a) bind(c, name='weft_norm_across')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_norm_across
    end function
  end interface

  ! weft/random.h
  interface
    function weft_random(context, type, length, seed) bind(c, name='weft_random')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      integer(c_int64_t), value :: seed
      type(weft_vec) :: weft_random
    end function
    function weft_random_uniform(index, seed, type) bind(c, name='weft_random_uniform')
      import
      type(weft_vec), value :: index
      type(weft_vec), value :: seed
      integer(c_int), value :: type
      type(weft_vec) :: weft_random_uniform
    end function
    function weft_random_normal(index, seed, type) bind(c, name='weft_random_normal')
      import
      type(weft_vec), value :: index
      type(weft_vec), value :: seed
      integer(c_int), value :: type
      type(weft_vec) :: weft_random_normal
    end function
    function weft_random_integers(index, seed, type, low, high) bind(c, &
        name='weft_random_integers')
      import
      type(weft_vec), value :: index
      type(weft_vec), value :: seed
      integer(c_int), value :: type
      integer(c_int64_t), value :: low
      integer(c_int64_t), value :: high
      type(weft_vec) :: weft_random_integers
    end function
    function weft_random_bits(index, seed, type) bind(c, name='weft_random_bits')
      import
      type(weft_vec), value :: index
      type(weft_vec), value :: seed
      integer(c_int), value :: type
      type(weft_vec) :: weft_random_bits
    end function
  end interface

  ! weft/sorting.h
  integer(c_int), parameter :: WEFT_ASCENDING = 0
  integer(c_int), parameter :: WEFT_DESCENDING = 1
  integer(c_int), parameter :: WEFT_REDUCE_SUM = 0
  integer(c_int), parameter :: WEFT_REDUCE_MIN = 1
  integer(c_int), parameter :: WEFT_REDUCE_MAX = 2
  interface
    function weft_sort(keys, direction) bind(c, name='weft_sort')
      import
      type(weft_vec), value :: keys
      integer(c_int), value :: direction
      type(weft_vec) :: weft_sort
    end function
    function weft_argsort(keys, direction) bind(c, name='weft_argsort')
      import
      type(weft_vec), value :: keys
      integer(c_int), value :: direction
      type(weft_vec) :: weft_argsort
    end function
    function weft_sort_by_key(keys, values, direction, sorted_keys, sorted_values) bind(c, &
        name='weft_sort_by_key')
      import
      type(weft_vec), value :: keys
      type(weft_vec), value :: values
      integer(c_int), value :: direction
      type(weft_vec), intent(inout), optional :: sorted_keys
      type(weft_vec), intent(inout), optional :: sorted_values
      integer(c_int) :: weft_sort_by_key
    end function
    function weft_top_k(keys, k, direction, top_keys, indices) bind(c, name='weft_top_k')
      import
      type(weft_vec), value :: keys
      integer(c_int64_t), value :: k
      integer(c_int), value :: direction
      type(weft_vec), intent(inout), optional :: top_keys
      type(weft_vec), intent(inout), optional :: indices
      integer(c_int) :: weft_top_k
    end function
    function weft_lower_bound(sorted, keys) bind(c, name='weft_lower_bound')
      import
      type(weft_vec), value :: sorted
      type(weft_vec), value :: keys
      type(weft_vec) :: weft_lower_bound
    end function
    function weft_upper_bound(sorted, keys) bind(c, name='weft_upper_bound')
      import
      type(weft_vec), value :: sorted
      type(weft_vec), value :: keys
      type(weft_vec) :: weft_upper_bound
    end function
    function weft_reduce_by_key(keys, values, reducer, run_keys, results) bind(c, &
        name='weft_reduce_by_key')
      import
      type(weft_vec), value :: keys
      type(weft_vec), value :: values
      integer(c_int), value :: reducer
      type(weft_vec), intent(inout), optional :: run_keys
      type(weft_vec), intent(inout), optional :: results
      integer(c_int) :: weft_reduce_by_key
    end function
    function weft_unique(keys) bind(c, name='weft_unique')
      import
      type(weft_vec), value :: keys
      type(weft_vec) :: weft_unique
    end function
    function weft_unique_counts(keys, distinct, counts) bind(c, name='weft_unique_counts')
      import
      type(weft_vec), value :: keys
      type(weft_vec), intent(inout), optional :: distinct
      type(weft_vec), intent(inout), optional :: counts
      integer(c_int) :: weft_unique_counts
    end function
    function weft_scatter(destination, indices, values) bind(c, name='weft_scatter')
      import
      type(weft_vec), value :: destination
      type(weft_vec), value :: indices
      type(weft_vec), value :: values
      integer(c_int) :: weft_scatter
    end function
    function weft_scatter_add(destination, indices, values) bind(c, name='weft_scatter_add')
      import
      type(weft_vec), value :: destination
      type(weft_vec), value :: indices
      type(weft_vec), value :: values
      integer(c_int) :: weft_scatter_add
    end function
    function weft_scatter_min(destination, indices, values) bind(c, name='weft_scatter_min')
      import
      type(weft_vec), value :: destination
      type(weft_vec), value :: indices
      type(weft_vec), value :: values
      integer(c_int) :: weft_scatter_min
    end function
    function weft_scatter_max(destination, indices, values) bind(c, name='weft_scatter_max')
      import
      type(weft_vec), value :: destination
      type(weft_vec), value :: indices
      type(weft_vec), value :: values
      integer(c_int) :: weft_scatter_max
    end function
    function weft_bincount(indices, bins) bind(c, name='weft_bincount')
      import
      type(weft_vec), value :: indices
      integer(c_int64_t), value :: bins
      type(weft_vec) :: weft_bincount
    end function
    function weft_histogram(a, bins, low, high) bind(c, name='weft_histogram')
      import
      type(weft_vec), value :: a
      integer(c_int64_t), value :: bins
      real(c_double), value :: low
      real(c_double), value :: high
      type(weft_vec) :: weft_histogram
    end function
  end interface

  ! weft/csr.h
  integer(c_int), parameter :: WEFT_MAX_DIMENSION = 2147483647
  integer(c_int), parameter :: WEFT_CSR_ = 0
  integer(c_int), parameter :: WEFT_COO = 1
  integer(c_int), parameter :: WEFT_CSC = 2
  integer(c_int), parameter :: WEFT_WHOLE = 0
  integer(c_int), parameter :: WEFT_LOWER = 1
  integer(c_int), parameter :: WEFT_UPPER = 2
  type, bind(c) :: weft_arrays
    integer(c_size_t) :: size = 88
    integer(c_int) :: format = 0
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int64_t) :: entries = 0
    type(c_ptr) :: row = c_null_ptr
    type(c_ptr) :: col = c_null_ptr
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: row_type = 0
    integer(c_int) :: col_type = 0
    integer(c_int) :: value_type = 0
    integer(c_int) :: base = 0
    integer(c_int) :: triangle = 0
    logical(c_bool) :: on_device = .false.
  end type
  type, bind(c) :: weft_csr
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int64_t) :: entries = 0
    type(c_ptr) :: row_start = c_null_ptr
    type(c_ptr) :: col = c_null_ptr
    type(c_ptr) :: values = c_null_ptr
  end type
  abstract interface
    function weft_entry_sink(user, run) bind(c)
      import
      type(c_ptr), value :: user
      type(weft_arrays), intent(in) :: run
      integer(c_int) :: weft_entry_sink
    end function
  end interface
  interface
    function weft_csr_is_symmetric(csr) bind(c, name='weft_csr_is_symmetric')
      import
      type(weft_csr), intent(in), optional :: csr
      logical(c_bool) :: weft_csr_is_symmetric
    end function
    subroutine weft_csr_release(csr) bind(c, name='weft_csr_release')
      import
      type(weft_csr), intent(inout), optional :: csr
    end subroutine
    subroutine weft_numbers_release(values) bind(c, name='weft_numbers_release')
      import
      type(c_ptr), value :: values
    end subroutine
  end interface

  ! weft/matrix.h
  type, bind(c) :: weft_matrix
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_matrix_options
    integer(c_size_t) :: size = 48
    integer(c_int) :: type = 0
    type(c_ptr) :: layout = c_null_ptr
    logical(c_bool) :: values_change = .false.
    type(c_ptr) :: channels = c_null_ptr
    logical(c_bool) :: stores_float = .false.
  end type
  type, bind(c) :: weft_renumbered
    integer(c_size_t) :: size = 32
    type(weft_matrix) :: matrix = weft_matrix()
    type(weft_vec) :: order = weft_vec()
    type(weft_vec) :: place = weft_vec()
  end type
  type, bind(c) :: weft_matrix_info
    integer(c_size_t) :: size = 128
    type(weft_context) :: context = weft_context()
    integer(c_int) :: type = 0
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int64_t) :: entries = 0
    integer(c_int64_t) :: slots = 0
    integer(c_int64_t) :: bytes = 0
    integer(c_int64_t) :: updates = 0
    real(c_double) :: plan_seconds = 0
    type(c_ptr) :: layout = c_null_ptr
    type(c_ptr) :: explanation = c_null_ptr
    type(weft_space) :: row_space = weft_space()
    type(weft_space) :: col_space = weft_space()
    integer(c_int) :: stored_type = 0
    type(weft_matrix) :: renumbered = weft_matrix()
  end type
  interface
    function weft_matrix_create(context, arrays, options) bind(c, name='weft_matrix_create')
      import
      type(weft_context), value :: context
      type(weft_arrays), intent(in), optional :: arrays
      type(weft_matrix_options), intent(in), optional :: options
      type(weft_matrix) :: weft_matrix_create
    end function
    function weft_matrix_from_csr(context, csr, options) bind(c, name='weft_matrix_from_csr')
      import
      type(weft_context), value :: context
      type(weft_csr), intent(in), optional :: csr
      type(weft_matrix_options), intent(in), optional :: options
      type(weft_matrix) :: weft_matrix_from_csr
    end function
    function weft_matrix_retain(matrix) bind(c, name='weft_matrix_retain')
      import
      type(weft_matrix), value :: matrix
      type(weft_matrix) :: weft_matrix_retain
    end function
    subroutine weft_matrix_release(matrix) bind(c, name='weft_matrix_release')
      import
      type(weft_matrix), value :: matrix
    end subroutine
    function weft_spmv(matrix, x) bind(c, name='weft_spmv')
      import
      type(weft_matrix), value :: matrix
      type(weft_vec), value :: x
      type(weft_vec) :: weft_spmv
    end function
    function weft_spmv_transposed(matrix, x) bind(c, name='weft_spmv_transposed')
      import
      type(weft_matrix), value :: matrix
      type(weft_vec), value :: x
      type(weft_vec) :: weft_spmv_transposed
    end function
    function weft_matvec(alpha, matrix, x, beta, y) bind(c, name='weft_matvec')
      import
      real(c_double), value :: alpha
      type(weft_matrix), value :: matrix
      type(weft_vec), value :: x
      real(c_double), value :: beta
      type(weft_vec), value :: y
      integer(c_int) :: weft_matvec
    end function
    function weft_diagonal(matrix) bind(c, name='weft_diagonal')
      import
      type(weft_matrix), value :: matrix
      type(weft_vec) :: weft_diagonal
    end function
    subroutine weft_steps_begin() bind(c, name='weft_steps_begin')
      import
    end subroutine
    subroutine weft_steps_end(done) bind(c, name='weft_steps_end')
      import
      integer(c_int64_t), value :: done
    end subroutine
    function weft_steps_count(done, expected, may_pack) bind(c, name='weft_steps_count')
      import
      integer(c_int64_t), value :: done
      integer(c_int64_t), value :: expected
      logical(c_bool), intent(inout), optional :: may_pack
      integer(c_int) :: weft_steps_count
    end function
    function weft_matrix_renumber(matrix, products, found) bind(c, name='weft_matrix_renumber')
      import
      type(weft_matrix), value :: matrix
      integer(c_int64_t), value :: products
      type(weft_renumbered), intent(inout), optional :: found
      integer(c_int) :: weft_matrix_renumber
    end function
    function weft_matrix_update(matrix, values) bind(c, name='weft_matrix_update')
      import
      type(weft_matrix), value :: matrix
      type(weft_vec), value :: values
      integer(c_int) :: weft_matrix_update
    end function
    function weft_matrix_update_from(matrix, values) bind(c, name='weft_matrix_update_from')
      import
      type(weft_matrix), value :: matrix
      type(c_ptr), value :: values
      integer(c_int) :: weft_matrix_update_from
    end function
    function weft_matrix_describe(matrix, info) bind(c, name='weft_matrix_describe')
      import
      type(weft_matrix), value :: matrix
      type(weft_matrix_info), intent(inout), optional :: info
      integer(c_int) :: weft_matrix_describe
    end function
  end interface

  ! weft/algebra.h
  interface
    function weft_matrix_add(alpha, a, beta, b, result) bind(c, name='weft_matrix_add')
      import
      real(c_double), value :: alpha
      type(weft_matrix), value :: a
      real(c_double), value :: beta
      type(weft_matrix), value :: b
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_add
    end function
    function weft_matrix_multiply(a, b, result) bind(c, name='weft_matrix_multiply')
      import
      type(weft_matrix), value :: a
      type(weft_matrix), value :: b
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_multiply
    end function
    function weft_matrix_galerkin(r, a, p, result) bind(c, name='weft_matrix_galerkin')
      import
      type(weft_matrix), value :: r
      type(weft_matrix), value :: a
      type(weft_matrix), value :: p
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_galerkin
    end function
    function weft_matrix_transpose(a, result) bind(c, name='weft_matrix_transpose')
      import
      type(weft_matrix), value :: a
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_transpose
    end function
    function weft_matrix_scale(left, a, right, result) bind(c, name='weft_matrix_scale')
      import
      type(weft_vec), value :: left
      type(weft_matrix), value :: a
      type(weft_vec), value :: right
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_scale
    end function
    function weft_matrix_select(a, rows, cols, result) bind(c, name='weft_matrix_select')
      import
      type(weft_matrix), value :: a
      type(weft_vec), value :: rows
      type(weft_vec), value :: cols
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_select
    end function
    function weft_matrix_ordering(a) bind(c, name='weft_matrix_ordering')
      import
      type(weft_matrix), value :: a
      type(weft_vec) :: weft_matrix_ordering
    end function
  end interface

  ! weft/complex.h
  interface
    function weft_type_is_complex(type) bind(c, name='weft_type_is_complex')
      import
      integer(c_int), value :: type
      logical(c_bool) :: weft_type_is_complex
    end function
    function weft_type_real(type) bind(c, name='weft_type_real')
      import
      integer(c_int), value :: type
      integer(c_int) :: weft_type_real
    end function
    function weft_type_complex(type) bind(c, name='weft_type_complex')
      import
      integer(c_int), value :: type
      integer(c_int) :: weft_type_complex
    end function
    function weft_complex(re, im) bind(c, name='weft_complex')
      import
      type(weft_vec), value :: re
      type(weft_vec), value :: im
      type(weft_vec) :: weft_complex
    end function
    function weft_conj(a) bind(c, name='weft_conj')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_conj
    end function
    function weft_real(a) bind(c, name='weft_real')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_real
    end function
    function weft_imag(a) bind(c, name='weft_imag')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_imag
    end function
    function weft_angle(a) bind(c, name='weft_angle')
      import
      type(weft_vec), value :: a
      type(weft_vec) :: weft_angle
    end function
    function weft_dotu(a, b) bind(c, name='weft_dotu')
      import
      type(weft_vec), value :: a
      type(weft_vec), value :: b
      type(weft_vec) :: weft_dotu
    end function
    function weft_matrix_real(matrix) bind(c, name='weft_matrix_real')
      import
      type(weft_matrix), value :: matrix
      type(weft_matrix) :: weft_matrix_real
    end function
    function weft_matrix_imag(matrix) bind(c, name='weft_matrix_imag')
      import
      type(weft_matrix), value :: matrix
      type(weft_matrix) :: weft_matrix_imag
    end function
    function weft_matrix_from_parts(context, re, im, options) bind(c, &
        name='weft_matrix_from_parts')
      import
      type(weft_context), value :: context
      type(weft_csr), intent(in), optional :: re
      type(weft_csr), intent(in), optional :: im
      type(weft_matrix_options), intent(in), optional :: options
      type(weft_matrix) :: weft_matrix_from_parts
    end function
    function weft_matrix_to_parts(matrix, re, im) bind(c, name='weft_matrix_to_parts')
      import
      type(weft_matrix), value :: matrix
      type(c_ptr), intent(inout), optional :: re
      type(c_ptr), intent(inout), optional :: im
      integer(c_int) :: weft_matrix_to_parts
    end function
    function weft_spmv_adjoint(matrix, x) bind(c, name='weft_spmv_adjoint')
      import
      type(weft_matrix), value :: matrix
      type(weft_vec), value :: x
      type(weft_vec) :: weft_spmv_adjoint
    end function
    function weft_matrix_adjoint(a, result) bind(c, name='weft_matrix_adjoint')
      import
      type(weft_matrix), value :: a
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_adjoint
    end function
    function weft_matrix_add_complex(alpha, a, beta, b, result) bind(c, &
        name='weft_matrix_add_complex')
      import
      complex(c_double_complex), value :: alpha
      type(weft_matrix), value :: a
      complex(c_double_complex), value :: beta
      type(weft_matrix), value :: b
      type(weft_matrix), intent(inout), optional :: result
      integer(c_int) :: weft_matrix_add_complex
    end function
  end interface

  ! weft/linop.h
  type, bind(c) :: weft_linop
    type(c_ptr) :: address = c_null_ptr
  end type
  type, bind(c) :: weft_operator
    type(c_funptr) :: apply = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    logical(c_bool) :: recordable = .false.
  end type
  abstract interface
    function weft_operator_apply(user, in, out) bind(c)
      import
      type(c_ptr), value :: user
      type(weft_vec), value :: in
      type(weft_vec), value :: out
      integer(c_int) :: weft_operator_apply
    end function
  end interface
  type, bind(c) :: weft_linop_summary
    integer(c_int32_t) :: levels = 0
    real(c_double) :: operator_complexity = 0
    integer(c_int64_t) :: bytes = 0
    type(c_ptr) :: explanation = c_null_ptr
  end type
  type, bind(c) :: weft_linop_spec
    integer(c_size_t) :: size = 112
    type(weft_matrix) :: matrix = weft_matrix()
    type(weft_context) :: context = weft_context()
    type(weft_space) :: space = weft_space()
    integer(c_int64_t) :: length = 0
    integer(c_int) :: type = 0
    logical(c_bool) :: recordable = .false.
    logical(c_bool) :: always_updates = .false.
    type(c_ptr) :: user = c_null_ptr
    type(c_funptr) :: setup = c_null_funptr
    type(c_funptr) :: update = c_null_funptr
    type(c_funptr) :: apply = c_null_funptr
    type(c_funptr) :: release = c_null_funptr
    type(weft_vec) :: divisor = weft_vec()
    type(c_funptr) :: summarise = c_null_funptr
    logical(c_bool) :: takes_blocks = .false.
  end type
  abstract interface
    function weft_linop_spec_setup(user) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int) :: weft_linop_spec_setup
    end function
  end interface
  abstract interface
    function weft_linop_spec_update(user, rebuilt) bind(c)
      import
      type(c_ptr), value :: user
      logical(c_bool), intent(inout) :: rebuilt
      integer(c_int) :: weft_linop_spec_update
    end function
  end interface
  abstract interface
    function weft_linop_spec_apply(user, in, out) bind(c)
      import
      type(c_ptr), value :: user
      type(weft_vec), value :: in
      type(weft_vec), value :: out
      integer(c_int) :: weft_linop_spec_apply
    end function
  end interface
  abstract interface
    subroutine weft_linop_spec_release(user) bind(c)
      import
      type(c_ptr), value :: user
    end subroutine
  end interface
  abstract interface
    subroutine weft_linop_spec_summarise(user, summary) bind(c)
      import
      type(c_ptr), value :: user
      type(weft_linop_summary), intent(inout) :: summary
    end subroutine
  end interface
  integer(c_int), parameter :: WEFT_PRECOND_AUTO = 0
  integer(c_int), parameter :: WEFT_PRECOND_NONE = 1
  integer(c_int), parameter :: WEFT_PRECOND_JACOBI = 2
  integer(c_int), parameter :: WEFT_PRECOND_AMG = 3
  integer(c_int), parameter :: WEFT_PRECOND_ILU = 4
  integer(c_int), parameter :: WEFT_PRECOND_IC = 5
  integer(c_int), parameter :: WEFT_PRECOND_SCHUR = 6
  type, bind(c) :: weft_hints
    integer(c_size_t) :: size = 56
    integer(c_int32_t) :: block_size = 0
    integer(c_int32_t) :: dimensions = 0
    type(weft_vec) :: coordinates = weft_vec()
    type(weft_vec) :: near_nullspace = weft_vec()
    type(weft_vec) :: nullspace = weft_vec()
    type(weft_vec) :: fields = weft_vec()
    logical(c_bool) :: full_precision = .false.
  end type
  type, bind(c) :: weft_linop_info
    integer(c_size_t) :: size = 128
    type(weft_context) :: context = weft_context()
    type(weft_space) :: space = weft_space()
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int) :: type = 0
    logical(c_bool) :: recordable = .false.
    integer(c_int64_t) :: updates = 0
    integer(c_int64_t) :: revision = 0
    type(weft_matrix) :: matrix = weft_matrix()
    type(weft_vec) :: divisor = weft_vec()
    real(c_double) :: setup_seconds = 0
    type(weft_linop_summary) :: summary = weft_linop_summary()
    logical(c_bool) :: takes_blocks = .false.
  end type
  interface
    function weft_linop_create(spec) bind(c, name='weft_linop_create')
      import
      type(weft_linop_spec), intent(in), optional :: spec
      type(weft_linop) :: weft_linop_create
    end function
    function weft_linop_from_matrix(matrix) bind(c, name='weft_linop_from_matrix')
      import
      type(weft_matrix), value :: matrix
      type(weft_linop) :: weft_linop_from_matrix
    end function
    function weft_linop_preconditioner(matrix, precond) bind(c, name='weft_linop_preconditioner')
      import
      type(weft_matrix), value :: matrix
      integer(c_int), value :: precond
      type(weft_linop) :: weft_linop_preconditioner
    end function
    function weft_linop_amg(matrix, hints) bind(c, name='weft_linop_amg')
      import
      type(weft_matrix), value :: matrix
      type(weft_hints), intent(in), optional :: hints
      type(weft_linop) :: weft_linop_amg
    end function
    function weft_linop_direct(matrix) bind(c, name='weft_linop_direct')
      import
      type(weft_matrix), value :: matrix
      type(weft_linop) :: weft_linop_direct
    end function
    function weft_linop_schur(matrix, hints) bind(c, name='weft_linop_schur')
      import
      type(weft_matrix), value :: matrix
      type(weft_hints), intent(in), optional :: hints
      type(weft_linop) :: weft_linop_schur
    end function
    function weft_linop_setup(op) bind(c, name='weft_linop_setup')
      import
      type(weft_linop), value :: op
      integer(c_int) :: weft_linop_setup
    end function
    function weft_linop_update(op) bind(c, name='weft_linop_update')
      import
      type(weft_linop), value :: op
      integer(c_int) :: weft_linop_update
    end function
    function weft_linop_apply(op, in, out) bind(c, name='weft_linop_apply')
      import
      type(weft_linop), value :: op
      type(weft_vec), value :: in
      type(weft_vec), value :: out
      integer(c_int) :: weft_linop_apply
    end function
    function weft_linop_describe(op, info) bind(c, name='weft_linop_describe')
      import
      type(weft_linop), value :: op
      type(weft_linop_info), intent(inout), optional :: info
      integer(c_int) :: weft_linop_describe
    end function
    function weft_linop_retain(op) bind(c, name='weft_linop_retain')
      import
      type(weft_linop), value :: op
      type(weft_linop) :: weft_linop_retain
    end function
    subroutine weft_linop_release(op) bind(c, name='weft_linop_release')
      import
      type(weft_linop), value :: op
    end subroutine
  end interface

  ! weft/solve.h
  type, bind(c) :: weft_solver
    type(c_ptr) :: address = c_null_ptr
  end type
  integer(c_int), parameter :: WEFT_METHOD_AUTO = 0
  integer(c_int), parameter :: WEFT_METHOD_CG = 1
  integer(c_int), parameter :: WEFT_METHOD_BICGSTAB = 2
  integer(c_int), parameter :: WEFT_METHOD_GMRES = 3
  integer(c_int), parameter :: WEFT_METHOD_MINRES = 4
  integer(c_int), parameter :: WEFT_METHOD_DIRECT = 5
  integer(c_int), parameter :: WEFT_METHOD_COCG = 6
  integer(c_int), parameter :: WEFT_REASON_NONE = 0
  integer(c_int), parameter :: WEFT_REASON_TOLERANCE = 1
  integer(c_int), parameter :: WEFT_REASON_ROUNDING = 2
  integer(c_int), parameter :: WEFT_REASON_MAX_ITERATIONS = 3
  integer(c_int), parameter :: WEFT_REASON_STAGNATION = 4
  integer(c_int), parameter :: WEFT_REASON_SINGULAR = 5
  integer(c_int), parameter :: WEFT_REASON_INDEFINITE = 6
  integer(c_int), parameter :: WEFT_REASON_BREAKDOWN = 7
  integer(c_int), parameter :: WEFT_REASON_DIVERGENCE = 8
  integer(c_int), parameter :: WEFT_REASON_NOT_FINITE = 9
  integer(c_int), parameter :: WEFT_REASON_MONITOR = 10
  integer(c_int), parameter :: WEFT_REASON_ILL_CONDITIONED = 11
  abstract interface
    function weft_monitor(user, iteration, residual) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int64_t), value :: iteration
      real(c_double), value :: residual
      logical(c_bool) :: weft_monitor
    end function
  end interface
  type, bind(c) :: weft_solver_options
    integer(c_size_t) :: size = 112
    integer(c_int) :: method = 0
    integer(c_int) :: precond = 0
    type(weft_operator) :: preconditioner = weft_operator()
    real(c_double) :: tolerance = 0
    real(c_double) :: absolute_tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int32_t) :: restart = 0
    logical(c_bool) :: start_from_x = .false.
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: monitor_user = c_null_ptr
    integer(c_int64_t) :: monitor_every = 0
    type(weft_linop) :: preconditioner_linop = weft_linop()
    type(c_ptr) :: hints = c_null_ptr
  end type
  type, bind(c) :: weft_solve_result
    integer(c_size_t) :: size = 72
    integer(c_int) :: method = 0
    logical(c_bool) :: converged = .false.
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: residual = 0
    real(c_double) :: seconds = 0
    integer(c_int) :: first_method = 0
    real(c_double) :: equilibrated_residual = 0
    integer(c_int) :: reason = 0
    real(c_double) :: error = 0
  end type
  type, bind(c) :: weft_solver_info
    integer(c_size_t) :: size = 80
    integer(c_int) :: method = 0
    type(c_ptr) :: preconditioner = c_null_ptr
    real(c_double) :: setup_seconds = 0
    real(c_double) :: solve_seconds = 0
    type(weft_linop_summary) :: summary = weft_linop_summary()
    type(c_ptr) :: explanation = c_null_ptr
  end type
  interface
    function weft_solver_create(matrix, options) bind(c, name='weft_solver_create')
      import
      type(weft_matrix), value :: matrix
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver) :: weft_solver_create
    end function
    function weft_solver_create_linop(op, options) bind(c, name='weft_solver_create_linop')
      import
      type(weft_linop), value :: op
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver) :: weft_solver_create_linop
    end function
    function weft_solver_create_operator(context, type, length, op, options) bind(c, &
        name='weft_solver_create_operator')
      import
      type(weft_context), value :: context
      integer(c_int), value :: type
      integer(c_int64_t), value :: length
      type(weft_operator), intent(in), optional :: op
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver) :: weft_solver_create_operator
    end function
    function weft_solver_create_operator_in(space, type, op, options) bind(c, &
        name='weft_solver_create_operator_in')
      import
      type(weft_space), value :: space
      integer(c_int), value :: type
      type(weft_operator), intent(in), optional :: op
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver) :: weft_solver_create_operator_in
    end function
    subroutine weft_solver_release(solver) bind(c, name='weft_solver_release')
      import
      type(weft_solver), value :: solver
    end subroutine
    function weft_solver_set_tolerances(solver, tolerance, absolute_tolerance, max_iterations) &
        bind(c, name='weft_solver_set_tolerances')
      import
      type(weft_solver), value :: solver
      real(c_double), value :: tolerance
      real(c_double), value :: absolute_tolerance
      integer(c_int64_t), value :: max_iterations
      integer(c_int) :: weft_solver_set_tolerances
    end function
    function weft_solver_set_start_from_x(solver, start_from_x) bind(c, &
        name='weft_solver_set_start_from_x')
      import
      type(weft_solver), value :: solver
      logical(c_bool), value :: start_from_x
      integer(c_int) :: weft_solver_set_start_from_x
    end function
    function weft_solve(solver, b, x, result) bind(c, name='weft_solve')
      import
      type(weft_solver), value :: solver
      type(weft_vec), value :: b
      type(weft_vec), value :: x
      type(weft_solve_result), intent(inout), optional :: result
      integer(c_int) :: weft_solve
    end function
    function weft_solver_get_result(solver, column, result) bind(c, name='weft_solver_get_result')
      import
      type(weft_solver), value :: solver
      integer(c_int32_t), value :: column
      type(weft_solve_result), intent(inout), optional :: result
      integer(c_int) :: weft_solver_get_result
    end function
    function weft_solver_get_iterate(solver, x) bind(c, name='weft_solver_get_iterate')
      import
      type(weft_solver), value :: solver
      type(weft_vec), value :: x
      integer(c_int) :: weft_solver_get_iterate
    end function
    function weft_solver_describe(solver, info) bind(c, name='weft_solver_describe')
      import
      type(weft_solver), value :: solver
      type(weft_solver_info), intent(inout), optional :: info
      integer(c_int) :: weft_solver_describe
    end function
    function weft_linop_from_solver(solver, steps) bind(c, name='weft_linop_from_solver')
      import
      type(weft_solver), value :: solver
      integer(c_int32_t), value :: steps
      type(weft_linop) :: weft_linop_from_solver
    end function
  end interface

  ! weft/lstsq.h
  type, bind(c) :: weft_lstsq_options
    integer(c_size_t) :: size = 56
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
    real(c_double) :: damping = 0
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: monitor_user = c_null_ptr
    integer(c_int64_t) :: monitor_every = 0
  end type
  interface
    function weft_lstsq(matrix, b, x, options, result) bind(c, name='weft_lstsq')
      import
      type(weft_matrix), value :: matrix
      type(weft_vec), value :: b
      type(weft_vec), value :: x
      type(weft_lstsq_options), intent(in), optional :: options
      type(weft_solve_result), intent(inout), optional :: result
      integer(c_int) :: weft_lstsq
    end function
  end interface

  ! weft/dense.h
  interface
    function weft_gram(x, y, result) bind(c, name='weft_gram')
      import
      type(weft_vec), value :: x
      type(weft_vec), value :: y
      type(weft_vec), value :: result
      integer(c_int) :: weft_gram
    end function
    function weft_matmul(alpha, x, c, beta, y) bind(c, name='weft_matmul')
      import
      real(c_double), value :: alpha
      type(weft_vec), value :: x
      type(weft_vec), value :: c
      real(c_double), value :: beta
      type(weft_vec), value :: y
      integer(c_int) :: weft_matmul
    end function
  end interface

  ! weft/eig.h
  type, bind(c) :: weft_eig_options
    integer(c_size_t) :: size = 80
    type(weft_matrix) :: b = weft_matrix()
    logical(c_bool) :: largest = .false.
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int) :: precond = 0
    type(c_ptr) :: hints = c_null_ptr
    type(weft_linop) :: preconditioner_linop = weft_linop()
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: monitor_user = c_null_ptr
  end type
  type, bind(c) :: weft_eig_result
    integer(c_size_t) :: size = 56
    logical(c_bool) :: converged = .false.
    integer(c_int) :: reason = 0
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: residual = 0
    real(c_double) :: seconds = 0
    type(c_ptr) :: preconditioner = c_null_ptr
    real(c_double) :: shift = 0
  end type
  interface
    function weft_eigsh(a, values, count, vectors, options, result) bind(c, name='weft_eigsh')
      import
      type(weft_matrix), value :: a
      real(c_double), intent(inout), optional :: values(*)
      integer(c_int64_t), value :: count
      type(weft_vec), value :: vectors
      type(weft_eig_options), intent(in), optional :: options
      type(weft_eig_result), intent(inout), optional :: result
      integer(c_int) :: weft_eigsh
    end function
  end interface

  ! weft/channels.h
  integer(c_int), parameter :: WEFT_MAX_CHANNELS = 256
  integer(c_int), parameter :: WEFT_MAX_WORD_VALUES = 16
  integer(c_int), parameter :: WEFT_MAX_LATENCY = 64
  integer(c_int), parameter :: WEFT_MAX_TILE_ROWS = 65535
  integer(c_int), parameter :: WEFT_MAX_TILE_COLS = 65536
  integer(c_int), parameter :: WEFT_LOAD_ENTRIES = 0
  integer(c_int), parameter :: WEFT_LOAD_PARTITIONS = 1
  integer(c_int), parameter :: WEFT_LOAD_ROW_BLOCKS = 2
  integer(c_int), parameter :: WEFT_MOVE_X = 3
  integer(c_int), parameter :: WEFT_SELECT_MULTIPLY = 4
  integer(c_int), parameter :: WEFT_ACCUMULATE_ROWS = 5
  integer(c_int), parameter :: WEFT_ASSEMBLE_Y = 6
  integer(c_int), parameter :: WEFT_STORE_Y = 7
  integer(c_int), parameter :: WEFT_CHANNEL_STAGES = 8
  type, bind(c) :: weft_channel_options
    integer(c_size_t) :: size = 96
    integer(c_int32_t) :: channels = 0
    integer(c_int32_t) :: word_values = 0
    integer(c_int32_t) :: latency = 0
    integer(c_int32_t) :: tile_rows = 0
    integer(c_int32_t) :: tile_cols = 0
    integer(c_int32_t) :: pipe_depth = 0
    type(weft_function) :: stages(WEFT_CHANNEL_STAGES) = weft_function()
  end type
  type, bind(c) :: weft_channels_info
    integer(c_size_t) :: size = 120
    integer(c_int32_t) :: channels = 0
    integer(c_int32_t) :: word_values = 0
    integer(c_int32_t) :: latency = 0
    integer(c_int32_t) :: tile_rows = 0
    integer(c_int32_t) :: tile_cols = 0
    integer(c_int32_t) :: pipe_depth = 0
    integer(c_int32_t) :: word_bytes = 0
    integer(c_int32_t) :: pipes = 0
    integer(c_int64_t) :: row_blocks = 0
    integer(c_int64_t) :: partitions = 0
    real(c_double) :: balance = 0
    integer(c_int64_t) :: x_bytes = 0
    integer(c_int64_t) :: partition_bytes = 0
    integer(c_int64_t) :: row_block_bytes = 0
    integer(c_int64_t) :: y_bytes = 0
    integer(c_int64_t) :: estimated_cycles = 0
    type(c_ptr) :: partition_table = c_null_ptr
    type(c_ptr) :: row_block_table = c_null_ptr
  end type
  type, bind(c) :: weft_channel_info
    integer(c_size_t) :: size = 56
    integer(c_int64_t) :: entries = 0
    integer(c_int64_t) :: slots = 0
    integer(c_int64_t) :: runs = 0
    integer(c_int64_t) :: bytes = 0
    type(c_ptr) :: values = c_null_ptr
    type(c_ptr) :: indices = c_null_ptr
  end type
  interface
    function weft_channels_describe(matrix, transposed, info) bind(c, &
        name='weft_channels_describe')
      import
      type(weft_matrix), value :: matrix
      logical(c_bool), value :: transposed
      type(weft_channels_info), intent(inout), optional :: info
      integer(c_int) :: weft_channels_describe
    end function
    function weft_channel_describe(matrix, transposed, channel, info) bind(c, &
        name='weft_channel_describe')
      import
      type(weft_matrix), value :: matrix
      logical(c_bool), value :: transposed
      integer(c_int), value :: channel
      type(weft_channel_info), intent(inout), optional :: info
      integer(c_int) :: weft_channel_describe
    end function
    function weft_channels_pipe(matrix, transposed, index) bind(c, name='weft_channels_pipe')
      import
      type(weft_matrix), value :: matrix
      logical(c_bool), value :: transposed
      integer(c_int), value :: index
      type(weft_pipe) :: weft_channels_pipe
    end function
  end interface

  ! weft/host.h
  character(*), parameter :: WEFT_HOST_THREADS_ = 'host.threads'
  abstract interface
    subroutine weft_host_range(user, first, end) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int64_t), value :: first
      integer(c_int64_t), value :: end
    end subroutine
  end interface
  type, bind(c) :: weft_host_threads
    integer(c_size_t) :: size = 16
    type(c_funptr) :: parallel_for = c_null_funptr
  end type
  abstract interface
    function weft_host_threads_parallel_for(context, count, body, user) bind(c)
      import
      type(weft_context), value :: context
      integer(c_int64_t), value :: count
      procedure(weft_host_range), optional :: body
      type(c_ptr), value :: user
      integer(c_int) :: weft_host_threads_parallel_for
    end function
  end interface

  ! weft/cuda.h
  interface
    function weft_cuda_context(context) bind(c, name='weft_cuda_context')
      import
      type(weft_context), value :: context
      type(c_ptr) :: weft_cuda_context
    end function
    function weft_cuda_stream(stream) bind(c, name='weft_cuda_stream')
      import
      type(weft_stream), value :: stream
      type(c_ptr) :: weft_cuda_stream
    end function
    function weft_cuda_adopt_context(native) bind(c, name='weft_cuda_adopt_context')
      import
      type(c_ptr), value :: native
      type(weft_context) :: weft_cuda_adopt_context
    end function
    function weft_cuda_adopt_stream(context, native) bind(c, name='weft_cuda_adopt_stream')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: native
      type(weft_stream) :: weft_cuda_adopt_stream
    end function
    function weft_cuda_adopt_memory(context, memory, bytes, release, user) bind(c, &
        name='weft_cuda_adopt_memory')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: memory
      integer(c_size_t), value :: bytes
      procedure(weft_memory_release), optional :: release
      type(c_ptr), value :: user
      integer(c_int) :: weft_cuda_adopt_memory
    end function
  end interface

  ! weft/opencl.h
  integer(c_int), parameter :: WEFT_OPENCL_DISCRETE = 0
  integer(c_int), parameter :: WEFT_OPENCL_INTEGRATED = 1
  integer(c_int), parameter :: WEFT_OPENCL_ACCELERATOR = 2
  integer(c_int), parameter :: WEFT_OPENCL_CPU = 3
  type, bind(c) :: weft_opencl_info
    integer(c_size_t) :: size = 192
    integer(c_int) :: type = 0
    integer(c_int32_t) :: level = 0
    type(c_ptr) :: type_name = c_null_ptr
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: vendor = c_null_ptr
    type(c_ptr) :: platform = c_null_ptr
    type(c_ptr) :: driver = c_null_ptr
    type(c_ptr) :: extensions = c_null_ptr
    character(kind=c_char) :: id(40) = c_null_char
    integer(c_int64_t) :: group_lanes = 0
    integer(c_int64_t) :: lanes(3) = 0
    integer(c_int64_t) :: total_bytes = 0
    integer(c_int64_t) :: free_bytes = 0
    integer(c_int64_t) :: block_bytes = 0
    integer(c_int64_t) :: local_bytes = 0
    integer(c_int64_t) :: constant_bytes = 0
    integer(c_int32_t) :: atomic_bits = 0
    integer(c_int32_t) :: memory_levels = 0
    logical(c_bool) :: free_is_estimate = .false.
  end type
  type, bind(c) :: weft_opencl_program
    integer(c_size_t) :: size = 64
    type(c_ptr) :: source = c_null_ptr
    type(c_ptr) :: path = c_null_ptr
    type(c_ptr) :: binary = c_null_ptr
    integer(c_size_t) :: binary_bytes = 0
    type(c_ptr) :: defines = c_null_ptr
    type(c_ptr) :: options = c_null_ptr
    integer(c_size_t) :: constant_bytes = 0
  end type
  interface
    function weft_opencl_describe(index, info) bind(c, name='weft_opencl_describe')
      import
      integer(c_int), value :: index
      type(weft_opencl_info), intent(inout), optional :: info
      integer(c_int) :: weft_opencl_describe
    end function
    function weft_opencl_memory_level(context) bind(c, name='weft_opencl_memory_level')
      import
      type(weft_context), value :: context
      integer(c_int) :: weft_opencl_memory_level
    end function
    function weft_opencl_context(context) bind(c, name='weft_opencl_context')
      import
      type(weft_context), value :: context
      type(c_ptr) :: weft_opencl_context
    end function
    function weft_opencl_device(context) bind(c, name='weft_opencl_device')
      import
      type(weft_context), value :: context
      type(c_ptr) :: weft_opencl_device
    end function
    function weft_opencl_stream(stream) bind(c, name='weft_opencl_stream')
      import
      type(weft_stream), value :: stream
      type(c_ptr) :: weft_opencl_stream
    end function
    function weft_opencl_buffer(context, pointer, offset) bind(c, name='weft_opencl_buffer')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: pointer
      integer(c_size_t), intent(inout), optional :: offset
      type(c_ptr) :: weft_opencl_buffer
    end function
    function weft_opencl_adopt_context(native, device) bind(c, name='weft_opencl_adopt_context')
      import
      type(c_ptr), value :: native
      type(c_ptr), value :: device
      type(weft_context) :: weft_opencl_adopt_context
    end function
    function weft_opencl_adopt_stream(context, native) bind(c, name='weft_opencl_adopt_stream')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: native
      type(weft_stream) :: weft_opencl_adopt_stream
    end function
    function weft_opencl_adopt_memory(context, native) bind(c, name='weft_opencl_adopt_memory')
      import
      type(weft_context), value :: context
      type(c_ptr), value :: native
      type(c_ptr) :: weft_opencl_adopt_memory
    end function
  end interface
contains

  function weft_error() result(given)
    character(:), allocatable :: given
    interface
      function in_c() bind(c, name='weft_error')
        import
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(), given)
  end function

  function weft_fail_message(status, message) result(given)
    integer(c_int), value :: status
    character(*), intent(in), optional :: message
    integer(c_int) :: given
    character(kind=c_char), allocatable :: message_in_c(:)
    interface
      function in_c(status, message) bind(c, name='weft_fail_message')
        import
        integer(c_int), value :: status
        character(kind=c_char), intent(in), optional :: message(*)
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(message, message_in_c)
    given = in_c(status, message_in_c)
  end function

  function weft_status_name(status) result(given)
    integer(c_int), value :: status
    character(:), allocatable :: given
    interface
      function in_c(status) bind(c, name='weft_status_name')
        import
        integer(c_int), value :: status
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(status), given)
  end function

  function weft_type_name(type) result(given)
    integer(c_int), value :: type
    character(:), allocatable :: given
    interface
      function in_c(type) bind(c, name='weft_type_name')
        import
        integer(c_int), value :: type
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(type), given)
  end function

  function weft_version() result(given)
    character(:), allocatable :: given
    interface
      function in_c() bind(c, name='weft_version')
        import
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(), given)
  end function

  function weft_target_name(index) result(given)
    integer(c_int), value :: index
    character(:), allocatable :: given
    interface
      function in_c(index) bind(c, name='weft_target_name')
        import
        integer(c_int), value :: index
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(index), given)
  end function

  function weft_device_count(target, count) result(given)
    character(*), intent(in), optional :: target
    integer(c_int), intent(inout), optional :: count
    integer(c_int) :: given
    character(kind=c_char), allocatable :: target_in_c(:)
    interface
      function in_c(target, count) bind(c, name='weft_device_count')
        import
        character(kind=c_char), intent(in), optional :: target(*)
        integer(c_int), intent(inout), optional :: count
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(target, target_in_c)
    given = in_c(target_in_c, count)
  end function

  function weft_device_describe(target, index, info) result(given)
    character(*), intent(in), optional :: target
    integer(c_int), value :: index
    type(weft_device_info), intent(inout), optional :: info
    integer(c_int) :: given
    character(kind=c_char), allocatable :: target_in_c(:)
    interface
      function in_c(target, index, info) bind(c, name='weft_device_describe')
        import
        character(kind=c_char), intent(in), optional :: target(*)
        integer(c_int), value :: index
        type(weft_device_info), intent(inout), optional :: info
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(target, target_in_c)
    given = in_c(target_in_c, index, info)
  end function

  function weft_device_choose(device, info) result(given)
    character(*), intent(in), optional :: device
    type(weft_device_info), intent(inout), optional :: info
    integer(c_int) :: given
    character(kind=c_char), allocatable :: device_in_c(:)
    interface
      function in_c(device, info) bind(c, name='weft_device_choose')
        import
        character(kind=c_char), intent(in), optional :: device(*)
        type(weft_device_info), intent(inout), optional :: info
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(device, device_in_c)
    given = in_c(device_in_c, info)
  end function

  function weft_open(device) result(given)
    character(*), intent(in), optional :: device
    type(weft_context) :: given
    character(kind=c_char), allocatable :: device_in_c(:)
    interface
      function in_c(device) bind(c, name='weft_open')
        import
        character(kind=c_char), intent(in), optional :: device(*)
        type(weft_context) :: in_c
      end function
    end interface
    call text_to_c(device, device_in_c)
    given = in_c(device_in_c)
  end function

  function weft_context_device(context) result(given)
    type(weft_context), value :: context
    type(weft_device_info), pointer :: given
    type(c_ptr) :: address
    interface
      function in_c(context) bind(c, name='weft_context_device')
        import
        type(weft_context), value :: context
        type(c_ptr) :: in_c
      end function
    end interface
    address = in_c(context)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_stream_name(stream) result(given)
    type(weft_stream), value :: stream
    character(:), allocatable :: given
    interface
      function in_c(stream) bind(c, name='weft_stream_name')
        import
        type(weft_stream), value :: stream
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(stream), given)
  end function

  function weft_module_compile(context, source, name) result(given)
    type(weft_context), value :: context
    character(*), intent(in), optional :: source
    character(*), intent(in), optional :: name
    type(weft_module) :: given
    character(kind=c_char), allocatable :: source_in_c(:)
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(context, source, name) bind(c, name='weft_module_compile')
        import
        type(weft_context), value :: context
        character(kind=c_char), intent(in), optional :: source(*)
        character(kind=c_char), intent(in), optional :: name(*)
        type(weft_module) :: in_c
      end function
    end interface
    call text_to_c(source, source_in_c)
    call text_to_c(name, name_in_c)
    given = in_c(context, source_in_c, name_in_c)
  end function

  function weft_module_create(context, format, contents, bytes, name) result(given)
    type(weft_context), value :: context
    integer(c_int), value :: format
    type(c_ptr), value :: contents
    integer(c_size_t), value :: bytes
    character(*), intent(in), optional :: name
    type(weft_module) :: given
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(context, format, contents, bytes, name) bind(c, name='weft_module_create')
        import
        type(weft_context), value :: context
        integer(c_int), value :: format
        type(c_ptr), value :: contents
        integer(c_size_t), value :: bytes
        character(kind=c_char), intent(in), optional :: name(*)
        type(weft_module) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    given = in_c(context, format, contents, bytes, name_in_c)
  end function

  function weft_module_load(context, path) result(given)
    type(weft_context), value :: context
    character(*), intent(in), optional :: path
    type(weft_module) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(context, path) bind(c, name='weft_module_load')
        import
        type(weft_context), value :: context
        character(kind=c_char), intent(in), optional :: path(*)
        type(weft_module) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(context, path_in_c)
  end function

  function weft_compile(device, source, name, compiled, bytes) result(given)
    character(*), intent(in), optional :: device
    character(*), intent(in), optional :: source
    character(*), intent(in), optional :: name
    type(c_ptr), intent(inout), optional :: compiled
    integer(c_size_t), intent(inout), optional :: bytes
    integer(c_int) :: given
    character(kind=c_char), allocatable :: device_in_c(:)
    character(kind=c_char), allocatable :: source_in_c(:)
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(device, source, name, compiled, bytes) bind(c, name='weft_compile')
        import
        character(kind=c_char), intent(in), optional :: device(*)
        character(kind=c_char), intent(in), optional :: source(*)
        character(kind=c_char), intent(in), optional :: name(*)
        type(c_ptr), intent(inout), optional :: compiled
        integer(c_size_t), intent(inout), optional :: bytes
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(device, device_in_c)
    call text_to_c(source, source_in_c)
    call text_to_c(name, name_in_c)
    given = in_c(device_in_c, source_in_c, name_in_c, compiled, bytes)
  end function

  function weft_module_function(module, name) result(given)
    type(weft_module), value :: module
    character(*), intent(in), optional :: name
    type(weft_function) :: given
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(module, name) bind(c, name='weft_module_function')
        import
        type(weft_module), value :: module
        character(kind=c_char), intent(in), optional :: name(*)
        type(weft_function) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    given = in_c(module, name_in_c)
  end function

  function weft_builtin_describe(context, index) result(given)
    type(weft_context), value :: context
    integer(c_int), value :: index
    type(weft_builtin), pointer :: given
    type(c_ptr) :: address
    interface
      function in_c(context, index) bind(c, name='weft_builtin_describe')
        import
        type(weft_context), value :: context
        integer(c_int), value :: index
        type(c_ptr) :: in_c
      end function
    end interface
    address = in_c(context, index)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_extension_name(context, index) result(given)
    type(weft_context), value :: context
    integer(c_int), value :: index
    character(:), allocatable :: given
    interface
      function in_c(context, index) bind(c, name='weft_extension_name')
        import
        type(weft_context), value :: context
        integer(c_int), value :: index
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(context, index), given)
  end function

  function weft_extension(context, name) result(given)
    type(weft_context), value :: context
    character(*), intent(in), optional :: name
    type(c_ptr) :: given
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(context, name) bind(c, name='weft_extension')
        import
        type(weft_context), value :: context
        character(kind=c_char), intent(in), optional :: name(*)
        type(c_ptr) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    given = in_c(context, name_in_c)
  end function

  function weft_print(file, message, vector) result(given)
    type(c_ptr), value :: file
    character(*), intent(in), optional :: message
    type(weft_vec), value :: vector
    integer(c_int) :: given
    character(kind=c_char), allocatable :: message_in_c(:)
    interface
      function in_c(file, message, vector) bind(c, name='weft_print')
        import
        type(c_ptr), value :: file
        character(kind=c_char), intent(in), optional :: message(*)
        type(weft_vec), value :: vector
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(message, message_in_c)
    given = in_c(file, message_in_c, vector)
  end function

  function weft_csr_from_arrays(arrays) result(given)
    type(weft_arrays), intent(in), optional :: arrays
    type(weft_csr), pointer :: given
    type(c_ptr) :: address
    interface
      function in_c(arrays) bind(c, name='weft_csr_from_arrays')
        import
        type(weft_arrays), intent(in), optional :: arrays
        type(c_ptr) :: in_c
      end function
    end interface
    address = in_c(arrays)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_csr_read(path) result(given)
    character(*), intent(in), optional :: path
    type(weft_csr), pointer :: given
    type(c_ptr) :: address
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path) bind(c, name='weft_csr_read')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        type(c_ptr) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    address = in_c(path_in_c)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_csr_generate(name) result(given)
    character(*), intent(in), optional :: name
    type(weft_csr), pointer :: given
    type(c_ptr) :: address
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(name) bind(c, name='weft_csr_generate')
        import
        character(kind=c_char), intent(in), optional :: name(*)
        type(c_ptr) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    address = in_c(name_in_c)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_csr_names_generator(source) result(given)
    character(*), intent(in), optional :: source
    logical(c_bool) :: given
    character(kind=c_char), allocatable :: source_in_c(:)
    interface
      function in_c(source) bind(c, name='weft_csr_names_generator')
        import
        character(kind=c_char), intent(in), optional :: source(*)
        logical(c_bool) :: in_c
      end function
    end interface
    call text_to_c(source, source_in_c)
    given = in_c(source_in_c)
  end function

  function weft_csr_load(source) result(given)
    character(*), intent(in), optional :: source
    type(weft_csr), pointer :: given
    type(c_ptr) :: address
    character(kind=c_char), allocatable :: source_in_c(:)
    interface
      function in_c(source) bind(c, name='weft_csr_load')
        import
        character(kind=c_char), intent(in), optional :: source(*)
        type(c_ptr) :: in_c
      end function
    end interface
    call text_to_c(source, source_in_c)
    address = in_c(source_in_c)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_csr_scan_file(path, sink, user) result(given)
    character(*), intent(in), optional :: path
    procedure(weft_entry_sink), optional :: sink
    type(c_ptr), value :: user
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, sink, user) bind(c, name='weft_csr_scan_file')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        procedure(weft_entry_sink), optional :: sink
        type(c_ptr), value :: user
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, sink, user)
  end function

  function weft_csr_scan_generated(name, part, parts, sink, user) result(given)
    character(*), intent(in), optional :: name
    integer(c_int), value :: part
    integer(c_int), value :: parts
    procedure(weft_entry_sink), optional :: sink
    type(c_ptr), value :: user
    integer(c_int) :: given
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(name, part, parts, sink, user) bind(c, name='weft_csr_scan_generated')
        import
        character(kind=c_char), intent(in), optional :: name(*)
        integer(c_int), value :: part
        integer(c_int), value :: parts
        procedure(weft_entry_sink), optional :: sink
        type(c_ptr), value :: user
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    given = in_c(name_in_c, part, parts, sink, user)
  end function

  function weft_csr_transpose(csr) result(given)
    type(weft_csr), intent(in), optional :: csr
    type(weft_csr), pointer :: given
    type(c_ptr) :: address
    interface
      function in_c(csr) bind(c, name='weft_csr_transpose')
        import
        type(weft_csr), intent(in), optional :: csr
        type(c_ptr) :: in_c
      end function
    end interface
    address = in_c(csr)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_numbers_read(path, values, count) result(given)
    character(*), intent(in), optional :: path
    type(c_ptr), intent(inout), optional :: values
    integer(c_int64_t), intent(inout), optional :: count
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, values, count) bind(c, name='weft_numbers_read')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        type(c_ptr), intent(inout), optional :: values
        integer(c_int64_t), intent(inout), optional :: count
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, values, count)
  end function

  function weft_numbers_read_at_most(path, most, values, count) result(given)
    character(*), intent(in), optional :: path
    integer(c_int64_t), value :: most
    type(c_ptr), intent(inout), optional :: values
    integer(c_int64_t), intent(inout), optional :: count
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, most, values, count) bind(c, name='weft_numbers_read_at_most')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        integer(c_int64_t), value :: most
        type(c_ptr), intent(inout), optional :: values
        integer(c_int64_t), intent(inout), optional :: count
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, most, values, count)
  end function

  function weft_points_read(path, most, values, count, dimensions) result(given)
    character(*), intent(in), optional :: path
    integer(c_int64_t), value :: most
    type(c_ptr), intent(inout), optional :: values
    integer(c_int64_t), intent(inout), optional :: count
    integer(c_int32_t), intent(inout), optional :: dimensions
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, most, values, count, dimensions) bind(c, name='weft_points_read')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        integer(c_int64_t), value :: most
        type(c_ptr), intent(inout), optional :: values
        integer(c_int64_t), intent(inout), optional :: count
        integer(c_int32_t), intent(inout), optional :: dimensions
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, most, values, count, dimensions)
  end function

  function weft_numbers_write(path, values, count) result(given)
    character(*), intent(in), optional :: path
    real(c_double), intent(in), optional :: values(*)
    integer(c_int64_t), value :: count
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, values, count) bind(c, name='weft_numbers_write')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        real(c_double), intent(in), optional :: values(*)
        integer(c_int64_t), value :: count
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, values, count)
  end function

  function weft_csr_write(path, csr) result(given)
    character(*), intent(in), optional :: path
    type(weft_csr), intent(in), optional :: csr
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, csr) bind(c, name='weft_csr_write')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        type(weft_csr), intent(in), optional :: csr
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, csr)
  end function

  function weft_file_write(path, bytes, count) result(given)
    character(*), intent(in), optional :: path
    type(c_ptr), value :: bytes
    integer(c_size_t), value :: count
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, bytes, count) bind(c, name='weft_file_write')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        type(c_ptr), value :: bytes
        integer(c_size_t), value :: count
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, bytes, count)
  end function

  function weft_file_check(path) result(given)
    character(*), intent(in), optional :: path
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path) bind(c, name='weft_file_check')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c)
  end function

  function weft_file_is_standard_output(path) result(given)
    character(*), intent(in), optional :: path
    logical(c_bool) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path) bind(c, name='weft_file_is_standard_output')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        logical(c_bool) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c)
  end function

  function weft_layout_name(index) result(given)
    integer(c_int), value :: index
    character(:), allocatable :: given
    interface
      function in_c(index) bind(c, name='weft_layout_name')
        import
        integer(c_int), value :: index
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(index), given)
  end function

  function weft_matrix_pack(matrix, layout) result(given)
    type(weft_matrix), value :: matrix
    character(*), intent(in), optional :: layout
    integer(c_int) :: given
    character(kind=c_char), allocatable :: layout_in_c(:)
    interface
      function in_c(matrix, layout) bind(c, name='weft_matrix_pack')
        import
        type(weft_matrix), value :: matrix
        character(kind=c_char), intent(in), optional :: layout(*)
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(layout, layout_in_c)
    given = in_c(matrix, layout_in_c)
  end function

  function weft_matrix_to_csr(matrix) result(given)
    type(weft_matrix), value :: matrix
    type(weft_csr), pointer :: given
    type(c_ptr) :: address
    interface
      function in_c(matrix) bind(c, name='weft_matrix_to_csr')
        import
        type(weft_matrix), value :: matrix
        type(c_ptr) :: in_c
      end function
    end interface
    address = in_c(matrix)
    given => null()
    if (c_associated(address)) call c_f_pointer(address, given)
  end function

  function weft_csr_load_parts(source, re, im) result(given)
    character(*), intent(in), optional :: source
    type(c_ptr), intent(inout), optional :: re
    type(c_ptr), intent(inout), optional :: im
    integer(c_int) :: given
    character(kind=c_char), allocatable :: source_in_c(:)
    interface
      function in_c(source, re, im) bind(c, name='weft_csr_load_parts')
        import
        character(kind=c_char), intent(in), optional :: source(*)
        type(c_ptr), intent(inout), optional :: re
        type(c_ptr), intent(inout), optional :: im
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(source, source_in_c)
    given = in_c(source_in_c, re, im)
  end function

  function weft_csr_write_parts(path, re, im) result(given)
    character(*), intent(in), optional :: path
    type(weft_csr), intent(in), optional :: re
    type(weft_csr), intent(in), optional :: im
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, re, im) bind(c, name='weft_csr_write_parts')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        type(weft_csr), intent(in), optional :: re
        type(weft_csr), intent(in), optional :: im
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, re, im)
  end function

  function weft_csr_scan_complex(path, sink, user) result(given)
    character(*), intent(in), optional :: path
    procedure(weft_entry_sink), optional :: sink
    type(c_ptr), value :: user
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, sink, user) bind(c, name='weft_csr_scan_complex')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        procedure(weft_entry_sink), optional :: sink
        type(c_ptr), value :: user
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, sink, user)
  end function

  function weft_numbers_read_parts(path, most, re, im, count) result(given)
    character(*), intent(in), optional :: path
    integer(c_int64_t), value :: most
    type(c_ptr), intent(inout), optional :: re
    type(c_ptr), intent(inout), optional :: im
    integer(c_int64_t), intent(inout), optional :: count
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, most, re, im, count) bind(c, name='weft_numbers_read_parts')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        integer(c_int64_t), value :: most
        type(c_ptr), intent(inout), optional :: re
        type(c_ptr), intent(inout), optional :: im
        integer(c_int64_t), intent(inout), optional :: count
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, most, re, im, count)
  end function

  function weft_table_read(path, most, re, im, rows, columns) result(given)
    character(*), intent(in), optional :: path
    integer(c_int64_t), value :: most
    type(c_ptr), intent(inout), optional :: re
    type(c_ptr), intent(inout), optional :: im
    integer(c_int64_t), intent(inout), optional :: rows
    integer(c_int32_t), intent(inout), optional :: columns
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, most, re, im, rows, columns) bind(c, name='weft_table_read')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        integer(c_int64_t), value :: most
        type(c_ptr), intent(inout), optional :: re
        type(c_ptr), intent(inout), optional :: im
        integer(c_int64_t), intent(inout), optional :: rows
        integer(c_int32_t), intent(inout), optional :: columns
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, most, re, im, rows, columns)
  end function

  function weft_table_write(path, re, im, rows, columns) result(given)
    character(*), intent(in), optional :: path
    real(c_double), intent(in), optional :: re(*)
    real(c_double), intent(in), optional :: im(*)
    integer(c_int64_t), value :: rows
    integer(c_int64_t), value :: columns
    integer(c_int) :: given
    character(kind=c_char), allocatable :: path_in_c(:)
    interface
      function in_c(path, re, im, rows, columns) bind(c, name='weft_table_write')
        import
        character(kind=c_char), intent(in), optional :: path(*)
        real(c_double), intent(in), optional :: re(*)
        real(c_double), intent(in), optional :: im(*)
        integer(c_int64_t), value :: rows
        integer(c_int64_t), value :: columns
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(path, path_in_c)
    given = in_c(path_in_c, re, im, rows, columns)
  end function

  function weft_precond_name(precond) result(given)
    integer(c_int), value :: precond
    character(:), allocatable :: given
    interface
      function in_c(precond) bind(c, name='weft_precond_name')
        import
        integer(c_int), value :: precond
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(precond), given)
  end function

  function weft_method_name(method) result(given)
    integer(c_int), value :: method
    character(:), allocatable :: given
    interface
      function in_c(method) bind(c, name='weft_method_name')
        import
        integer(c_int), value :: method
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(method), given)
  end function

  function weft_reason_name(reason) result(given)
    integer(c_int), value :: reason
    character(:), allocatable :: given
    interface
      function in_c(reason) bind(c, name='weft_reason_name')
        import
        integer(c_int), value :: reason
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(reason), given)
  end function

  function weft_channel_stage_name(stage) result(given)
    integer(c_int), value :: stage
    character(:), allocatable :: given
    interface
      function in_c(stage) bind(c, name='weft_channel_stage_name')
        import
        integer(c_int), value :: stage
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(stage), given)
  end function

  function weft_channels_compile(context, type, options, source, name) result(given)
    type(weft_context), value :: context
    integer(c_int), value :: type
    type(weft_channel_options), intent(in), optional :: options
    character(*), intent(in), optional :: source
    character(*), intent(in), optional :: name
    type(weft_module) :: given
    character(kind=c_char), allocatable :: source_in_c(:)
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(context, type, options, source, name) bind(c, name='weft_channels_compile')
        import
        type(weft_context), value :: context
        integer(c_int), value :: type
        type(weft_channel_options), intent(in), optional :: options
        character(kind=c_char), intent(in), optional :: source(*)
        character(kind=c_char), intent(in), optional :: name(*)
        type(weft_module) :: in_c
      end function
    end interface
    call text_to_c(source, source_in_c)
    call text_to_c(name, name_in_c)
    given = in_c(context, type, options, source_in_c, name_in_c)
  end function

  function weft_cuda_report(result, name, meaning, call, file, line) result(given)
    integer(c_int), value :: result
    character(*), intent(in), optional :: name
    character(*), intent(in), optional :: meaning
    character(*), intent(in), optional :: call
    character(*), intent(in), optional :: file
    integer(c_int), value :: line
    integer(c_int) :: given
    character(kind=c_char), allocatable :: name_in_c(:)
    character(kind=c_char), allocatable :: meaning_in_c(:)
    character(kind=c_char), allocatable :: call_in_c(:)
    character(kind=c_char), allocatable :: file_in_c(:)
    interface
      function in_c(result, name, meaning, call, file, line) bind(c, name='weft_cuda_report')
        import
        integer(c_int), value :: result
        character(kind=c_char), intent(in), optional :: name(*)
        character(kind=c_char), intent(in), optional :: meaning(*)
        character(kind=c_char), intent(in), optional :: call(*)
        character(kind=c_char), intent(in), optional :: file(*)
        integer(c_int), value :: line
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    call text_to_c(meaning, meaning_in_c)
    call text_to_c(call, call_in_c)
    call text_to_c(file, file_in_c)
    given = in_c(result, name_in_c, meaning_in_c, call_in_c, file_in_c, line)
  end function

  function weft_opencl_build(context, program, name, module) result(given)
    type(weft_context), value :: context
    type(weft_opencl_program), intent(in), optional :: program
    character(*), intent(in), optional :: name
    type(weft_module), intent(inout), optional :: module
    type(weft_function) :: given
    character(kind=c_char), allocatable :: name_in_c(:)
    interface
      function in_c(context, program, name, module) bind(c, name='weft_opencl_build')
        import
        type(weft_context), value :: context
        type(weft_opencl_program), intent(in), optional :: program
        character(kind=c_char), intent(in), optional :: name(*)
        type(weft_module), intent(inout), optional :: module
        type(weft_function) :: in_c
      end function
    end interface
    call text_to_c(name, name_in_c)
    given = in_c(context, program, name_in_c, module)
  end function

  function weft_opencl_report(result, call, file, line) result(given)
    integer(c_int32_t), value :: result
    character(*), intent(in), optional :: call
    character(*), intent(in), optional :: file
    integer(c_int), value :: line
    integer(c_int) :: given
    character(kind=c_char), allocatable :: call_in_c(:)
    character(kind=c_char), allocatable :: file_in_c(:)
    interface
      function in_c(result, call, file, line) bind(c, name='weft_opencl_report')
        import
        integer(c_int32_t), value :: result
        character(kind=c_char), intent(in), optional :: call(*)
        character(kind=c_char), intent(in), optional :: file(*)
        integer(c_int), value :: line
        integer(c_int) :: in_c
      end function
    end interface
    call text_to_c(call, call_in_c)
    call text_to_c(file, file_in_c)
    given = in_c(result, call_in_c, file_in_c, line)
  end function

  function weft_opencl_error_name(result) result(given)
    integer(c_int32_t), value :: result
    character(:), allocatable :: given
    interface
      function in_c(result) bind(c, name='weft_opencl_error_name')
        import
        integer(c_int32_t), value :: result
        type(c_ptr) :: in_c
      end function
    end interface
    call text_from_c(in_c(result), given)
  end function
end module
