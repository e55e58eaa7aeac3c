# Generated from include/weft by the build target api-generate.
"""The enums, structs and prototypes that the package uses. api/python.py lists the calls."""

import ctypes as ct
from enum import IntEnum
from typing import Any


class Sized(ct.Structure):
    """A struct that can grow, and so starts with its own size."""

    def __init__(self, **values: Any) -> None:
        super().__init__(size=ct.sizeof(self), **values)


class Status(IntEnum):
    OK = 0
    INVALID = 1
    NO_MEMORY = 2
    NO_DEVICE = 3
    UNSUPPORTED = 4
    BUSY = 5
    COMPILE_ERROR = 6
    DEVICE_ERROR = 7
    DEVICE_LOST = 8
    IO_ERROR = 9
    BAD_FILE = 10
    NOT_CONVERGED = 11
    BREAKDOWN = 12
    STOPPED = 13


class Type(IntEnum):
    F64 = 0
    F32 = 1
    I8 = 2
    I16 = 3
    I32 = 4
    I64 = 5
    U8 = 6
    U16 = 7
    U32 = 8
    U64 = 9
    C128 = 10
    C64 = 11


class Precond(IntEnum):
    AUTO = 0
    NONE = 1
    JACOBI = 2
    AMG = 3
    ILU = 4
    IC = 5
    SCHUR = 6


class Direction(IntEnum):
    ASCENDING = 0
    DESCENDING = 1


class Reducer(IntEnum):
    SUM = 0
    MIN = 1
    MAX = 2


class Counters(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("compiles", ct.c_uint64),
        ("cache_loads", ct.c_uint64),
        ("launches", ct.c_uint64),
        ("replays", ct.c_uint64),
        ("allocations", ct.c_uint64),
        ("uploads", ct.c_uint64),
        ("downloads", ct.c_uint64),
        ("waits", ct.c_uint64),
        ("bytes_in_use", ct.c_uint64),
        ("bytes_pooled", ct.c_uint64),
        ("compile_seconds", ct.c_double),
    ]


class Access(IntEnum):
    READ = 1
    WRITE = 2
    READ_WRITE = 3


class Op(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("name", ct.c_char_p),
        ("result", ct.c_char_p),
        ("parameters", ct.c_char_p),
        ("body", ct.c_char_p),
        ("helpers", ct.c_char_p),
        ("file", ct.c_char_p),
        ("line", ct.c_int),
    ]


class MatrixInfo(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("context", ct.c_void_p),
        ("type", ct.c_int),
        ("rows", ct.c_int64),
        ("cols", ct.c_int64),
        ("entries", ct.c_int64),
        ("slots", ct.c_int64),
        ("bytes", ct.c_int64),
        ("updates", ct.c_uint64),
        ("plan_seconds", ct.c_double),
        ("layout", ct.c_char_p),
        ("explanation", ct.c_char_p),
        ("row_space", ct.c_void_p),
        ("col_space", ct.c_void_p),
        ("stored_type", ct.c_int),
        ("renumbered", ct.c_void_p),
    ]


class LinopSummary(ct.Structure):
    _fields_ = [
        ("levels", ct.c_int32),
        ("operator_complexity", ct.c_double),
        ("bytes", ct.c_int64),
        ("explanation", ct.c_char_p),
    ]


class LinopInfo(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("context", ct.c_void_p),
        ("space", ct.c_void_p),
        ("rows", ct.c_int64),
        ("cols", ct.c_int64),
        ("type", ct.c_int),
        ("recordable", ct.c_bool),
        ("updates", ct.c_uint64),
        ("revision", ct.c_uint64),
        ("matrix", ct.c_void_p),
        ("divisor", ct.c_void_p),
        ("setup_seconds", ct.c_double),
        ("summary", LinopSummary),
        ("takes_blocks", ct.c_bool),
    ]


class Method(IntEnum):
    AUTO = 0
    CG = 1
    BICGSTAB = 2
    GMRES = 3
    MINRES = 4
    DIRECT = 5
    COCG = 6


class SolverInfo(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("method", ct.c_int),
        ("preconditioner", ct.c_char_p),
        ("setup_seconds", ct.c_double),
        ("solve_seconds", ct.c_double),
        ("summary", LinopSummary),
        ("explanation", ct.c_char_p),
    ]


class C128(ct.Structure):
    _fields_ = [
        ("re", ct.c_double),
        ("im", ct.c_double),
    ]


class SpaceInfo(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("context", ct.c_void_p),
        ("length", ct.c_int64),
        ("first", ct.c_int64),
        ("count", ct.c_int64),
        ("rank", ct.c_int32),
        ("ranks", ct.c_int32),
        ("key", ct.c_uint64),
    ]


class Reason(IntEnum):
    NONE = 0
    TOLERANCE = 1
    ROUNDING = 2
    MAX_ITERATIONS = 3
    STAGNATION = 4
    SINGULAR = 5
    INDEFINITE = 6
    BREAKDOWN = 7
    DIVERGENCE = 8
    NOT_FINITE = 9
    MONITOR = 10
    ILL_CONDITIONED = 11


class SolveResult(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("method", ct.c_int),
        ("converged", ct.c_bool),
        ("iterations", ct.c_int64),
        ("residual", ct.c_double),
        ("seconds", ct.c_double),
        ("first_method", ct.c_int),
        ("equilibrated_residual", ct.c_double),
        ("reason", ct.c_int),
        ("error", ct.c_double),
    ]


class DeviceClass(IntEnum):
    SIMD = 0
    SIMT = 1


class DeviceInfo(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("name", ct.c_char * 32),
        ("model", ct.c_char * 128),
        ("device_class", ct.c_int),
        ("capabilities", ct.c_uint32),
        ("memory_bytes", ct.c_uint64),
        ("cache_bytes", ct.c_uint64),
        ("subs", ct.c_int32),
        ("clusters", ct.c_int32),
        ("cores", ct.c_int32),
        ("vector_bytes", ct.c_int32),
        ("subgroup_lanes", ct.c_int32),
        ("speed_rank", ct.c_int32),
        ("all_clusters", ct.c_int32),
        ("batch", ct.c_int32),
        ("most_arguments", ct.c_int32),
        ("local_bytes", ct.c_uint64),
    ]


class Format(IntEnum):
    CSR = 0
    COO = 1
    CSC = 2


class Triangle(IntEnum):
    WHOLE = 0
    LOWER = 1
    UPPER = 2


class Arrays(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("format", ct.c_int),
        ("rows", ct.c_int64),
        ("cols", ct.c_int64),
        ("entries", ct.c_int64),
        ("row", ct.c_void_p),
        ("col", ct.c_void_p),
        ("values", ct.c_void_p),
        ("row_type", ct.c_int),
        ("col_type", ct.c_int),
        ("value_type", ct.c_int),
        ("base", ct.c_int),
        ("triangle", ct.c_int),
        ("on_device", ct.c_bool),
    ]


class MatrixOptions(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("type", ct.c_int),
        ("layout", ct.c_char_p),
        ("values_change", ct.c_bool),
        ("channels", ct.c_void_p),
        ("stores_float", ct.c_bool),
    ]


class LinopSpec(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("matrix", ct.c_void_p),
        ("context", ct.c_void_p),
        ("space", ct.c_void_p),
        ("length", ct.c_int64),
        ("type", ct.c_int),
        ("recordable", ct.c_bool),
        ("always_updates", ct.c_bool),
        ("user", ct.py_object),
        ("setup", ct.c_void_p),
        ("update", ct.c_void_p),
        ("apply", ct.c_void_p),
        ("release", ct.c_void_p),
        ("divisor", ct.c_void_p),
        ("summarise", ct.c_void_p),
        ("takes_blocks", ct.c_bool),
    ]


class Operator(ct.Structure):
    _fields_ = [
        ("apply", ct.c_void_p),
        ("user", ct.py_object),
        ("recordable", ct.c_bool),
    ]


class SolverOptions(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("method", ct.c_int),
        ("precond", ct.c_int),
        ("preconditioner", Operator),
        ("tolerance", ct.c_double),
        ("absolute_tolerance", ct.c_double),
        ("max_iterations", ct.c_int64),
        ("restart", ct.c_int32),
        ("start_from_x", ct.c_bool),
        ("monitor", ct.c_void_p),
        ("monitor_user", ct.py_object),
        ("monitor_every", ct.c_int64),
        ("preconditioner_linop", ct.c_void_p),
        ("hints", ct.c_void_p),
    ]


class Hints(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("block_size", ct.c_int32),
        ("dimensions", ct.c_int32),
        ("coordinates", ct.c_void_p),
        ("near_nullspace", ct.c_void_p),
        ("nullspace", ct.c_void_p),
        ("fields", ct.c_void_p),
        ("full_precision", ct.c_bool),
    ]


class Capability(IntEnum):
    FP64 = 1
    COMPILE = 2
    HOST_ACCESS = 4
    GRAPHS = 8
    LOOP = 16
    PLACE = 32
    TRACE = 64
    ISOLATE = 128
    NATIVE = 256
    BUILTINS = 512
    EXTEND = 1024
    PIPES = 2048
    COUNT = 4096


class Csr(ct.Structure):
    _fields_ = [
        ("rows", ct.c_int64),
        ("cols", ct.c_int64),
        ("entries", ct.c_int64),
        ("row_start", ct.POINTER(ct.c_int64)),
        ("col", ct.POINTER(ct.c_int32)),
        ("values", ct.POINTER(ct.c_double)),
    ]


class LstsqOptions(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("tolerance", ct.c_double),
        ("max_iterations", ct.c_int64),
        ("damping", ct.c_double),
        ("monitor", ct.c_void_p),
        ("monitor_user", ct.py_object),
        ("monitor_every", ct.c_int64),
    ]


class EigOptions(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("b", ct.c_void_p),
        ("largest", ct.c_bool),
        ("tolerance", ct.c_double),
        ("max_iterations", ct.c_int64),
        ("precond", ct.c_int),
        ("hints", ct.c_void_p),
        ("preconditioner_linop", ct.c_void_p),
        ("monitor", ct.c_void_p),
        ("monitor_user", ct.py_object),
    ]


class EigResult(Sized):
    _fields_ = [
        ("size", ct.c_size_t),
        ("converged", ct.c_bool),
        ("reason", ct.c_int),
        ("iterations", ct.c_int64),
        ("residual", ct.c_double),
        ("seconds", ct.c_double),
        ("preconditioner", ct.c_char_p),
        ("shift", ct.c_double),
    ]


# Each prototype is the result's type, and then those of the parameters.

PLAIN_CALLS: dict[str, list[Any]] = {
    "weft_error": [ct.c_char_p],
    "weft_error_status": [ct.c_int],
    "weft_version": [ct.c_char_p],
    "weft_stream_is_recording": [ct.c_bool, ct.c_void_p],
    "weft_keep": [ct.c_void_p, ct.c_void_p],
    "weft_vec_length": [ct.c_int64, ct.c_void_p],
    "weft_vec_columns": [ct.c_int32, ct.c_void_p],
    "weft_vec_type": [ct.c_int, ct.c_void_p],
    "weft_precond_name": [ct.c_char_p, ct.c_int],
    "weft_csr_names_generator": [ct.c_bool, ct.c_char_p],
    "weft_space_release": [None, ct.c_void_p],
    "weft_close": [None, ct.c_void_p],
    "weft_event_release": [None, ct.c_void_p],
    "weft_stream_release": [None, ct.c_void_p],
    "weft_vec_release": [None, ct.c_void_p],
    "weft_csr_release": [None, ct.c_void_p],
    "weft_matrix_release": [None, ct.c_void_p],
    "weft_linop_release": [None, ct.c_void_p],
    "weft_solver_release": [None, ct.c_void_p],
}

STATUS_CALLS: dict[str, list[Any]] = {
    "weft_sort_by_key": [
        ct.c_int,
        ct.c_void_p,
        ct.c_void_p,
        ct.c_int,
        ct.POINTER(ct.c_void_p),
        ct.POINTER(ct.c_void_p),
    ],
    "weft_top_k": [
        ct.c_int,
        ct.c_void_p,
        ct.c_int64,
        ct.c_int,
        ct.POINTER(ct.c_void_p),
        ct.POINTER(ct.c_void_p),
    ],
    "weft_reduce_by_key": [
        ct.c_int,
        ct.c_void_p,
        ct.c_void_p,
        ct.c_int,
        ct.POINTER(ct.c_void_p),
        ct.POINTER(ct.c_void_p),
    ],
    "weft_unique_counts": [ct.c_int, ct.c_void_p, ct.POINTER(ct.c_void_p), ct.POINTER(ct.c_void_p)],
    "weft_scatter": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_scatter_add": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_scatter_min": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_scatter_max": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_context_counters": [ct.c_int, ct.c_void_p, ct.POINTER(Counters)],
    "weft_flush": [ct.c_int, ct.c_void_p],
    "weft_stream_wait": [ct.c_int, ct.c_void_p],
    "weft_event_record": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_stream_after": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_assign": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_read": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_acquire": [
        ct.c_int,
        ct.c_void_p,
        ct.c_int,
        ct.POINTER(ct.c_void_p),
        ct.POINTER(ct.c_void_p),
    ],
    "weft_restore": [ct.c_int, ct.c_void_p],
    "weft_map_into_list": [
        ct.c_int,
        ct.POINTER(Op),
        ct.POINTER(ct.c_void_p),
        ct.c_int,
        ct.POINTER(ct.c_void_p),
        ct.c_int,
    ],
    "weft_matrix_update": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_matrix_update_from": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_matrix_describe": [ct.c_int, ct.c_void_p, ct.POINTER(MatrixInfo)],
    "weft_linop_setup": [ct.c_int, ct.c_void_p],
    "weft_linop_describe": [ct.c_int, ct.c_void_p, ct.POINTER(LinopInfo)],
    "weft_solver_set_tolerances": [ct.c_int, ct.c_void_p, ct.c_double, ct.c_double, ct.c_int64],
    "weft_solver_set_start_from_x": [ct.c_int, ct.c_void_p, ct.c_bool],
    "weft_solver_describe": [ct.c_int, ct.c_void_p, ct.POINTER(SolverInfo)],
    "weft_matrix_pack": [ct.c_int, ct.c_void_p, ct.c_char_p],
    "weft_matrix_add": [
        ct.c_int,
        ct.c_double,
        ct.c_void_p,
        ct.c_double,
        ct.c_void_p,
        ct.POINTER(ct.c_void_p),
    ],
    "weft_matrix_multiply": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.POINTER(ct.c_void_p)],
    "weft_matrix_galerkin": [
        ct.c_int,
        ct.c_void_p,
        ct.c_void_p,
        ct.c_void_p,
        ct.POINTER(ct.c_void_p),
    ],
    "weft_matrix_transpose": [ct.c_int, ct.c_void_p, ct.POINTER(ct.c_void_p)],
    "weft_matrix_scale": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.POINTER(ct.c_void_p)],
    "weft_matrix_select": [
        ct.c_int,
        ct.c_void_p,
        ct.c_void_p,
        ct.c_void_p,
        ct.POINTER(ct.c_void_p),
    ],
    "weft_csr_load_parts": [
        ct.c_int,
        ct.c_char_p,
        ct.POINTER(ct.c_void_p),
        ct.POINTER(ct.c_void_p),
    ],
    "weft_matrix_adjoint": [ct.c_int, ct.c_void_p, ct.POINTER(ct.c_void_p)],
    "weft_matrix_add_complex": [
        ct.c_int,
        C128,
        ct.c_void_p,
        C128,
        ct.c_void_p,
        ct.POINTER(ct.c_void_p),
    ],
    "weft_space_describe": [ct.c_int, ct.c_void_p, ct.POINTER(SpaceInfo)],
    "weft_solver_get_iterate": [ct.c_int, ct.c_void_p, ct.c_void_p],
    "weft_solver_get_result": [ct.c_int, ct.c_void_p, ct.c_int32, ct.POINTER(SolveResult)],
    "weft_gram": [ct.c_int, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_matmul": [ct.c_int, ct.c_double, ct.c_void_p, ct.c_void_p, ct.c_double, ct.c_void_p],
    "weft_assign_columns": [ct.c_int, ct.c_void_p, ct.c_int32, ct.c_void_p],
}

BORROWED_CALLS: dict[str, list[Any]] = {
    "weft_context_device": [ct.POINTER(DeviceInfo), ct.c_void_p],
    "weft_current_stream": [ct.c_void_p, ct.c_void_p],
    "weft_matrix_real": [ct.c_void_p, ct.c_void_p],
    "weft_matrix_imag": [ct.c_void_p, ct.c_void_p],
}

OWNED_CALLS: dict[str, list[Any]] = {
    "weft_open": [ct.c_void_p, ct.c_char_p],
    "weft_event_create": [ct.c_void_p, ct.c_void_p],
    "weft_cuda_adopt_stream": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_vec_zeros": [ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_int64],
    "weft_vec_from": [ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_int64, ct.c_void_p],
    "weft_vec_wrap": [ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_int64, ct.c_void_p],
    "weft_vec_copy": [ct.c_void_p, ct.c_void_p],
    "weft_vec_view": [ct.c_void_p, ct.c_void_p, ct.c_int64, ct.c_int64],
    "weft_vec_element": [ct.c_void_p, ct.c_void_p, ct.c_int64],
    "weft_csr_from_arrays": [ct.c_void_p, ct.POINTER(Arrays)],
    "weft_matrix_to_csr": [ct.c_void_p, ct.c_void_p],
    "weft_matrix_create": [ct.c_void_p, ct.c_void_p, ct.POINTER(Arrays), ct.POINTER(MatrixOptions)],
    "weft_matrix_from_parts": [
        ct.c_void_p,
        ct.c_void_p,
        ct.c_void_p,
        ct.c_void_p,
        ct.POINTER(MatrixOptions),
    ],
    "weft_linop_create": [ct.c_void_p, ct.POINTER(LinopSpec)],
    "weft_linop_preconditioner": [ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_linop_from_solver": [ct.c_void_p, ct.c_void_p, ct.c_int32],
    "weft_solver_create": [ct.c_void_p, ct.c_void_p, ct.POINTER(SolverOptions)],
    "weft_solver_create_linop": [ct.c_void_p, ct.c_void_p, ct.POINTER(SolverOptions)],
    "weft_vec_slice": [ct.c_void_p, ct.c_void_p, ct.c_int64, ct.c_int64, ct.c_int64],
    "weft_vec_reshape": [ct.c_void_p, ct.c_void_p, ct.c_int32],
    "weft_vec_row": [ct.c_void_p, ct.c_void_p, ct.c_int64],
    "weft_matrix_ordering": [ct.c_void_p, ct.c_void_p],
    "weft_linop_amg": [ct.c_void_p, ct.c_void_p, ct.POINTER(Hints)],
    "weft_linop_direct": [ct.c_void_p, ct.c_void_p],
    "weft_linop_schur": [ct.c_void_p, ct.c_void_p, ct.POINTER(Hints)],
    "weft_vec_zeros_in": [ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_block_zeros": [ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_int64, ct.c_int32],
    "weft_block_zeros_in": [ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_int32],
}

EXPRESSION_CALLS: dict[str, list[Any]] = {
    "weft_sort": [ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_argsort": [ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_lower_bound": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_upper_bound": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_bincount": [ct.c_void_p, ct.c_void_p, ct.c_int64],
    "weft_histogram": [ct.c_void_p, ct.c_void_p, ct.c_int64, ct.c_double, ct.c_double],
    "weft_literal": [ct.c_void_p, ct.c_double],
    "weft_literal_int": [ct.c_void_p, ct.c_int64],
    "weft_literal_uint": [ct.c_void_p, ct.c_uint64],
    "weft_index": [ct.c_void_p, ct.c_void_p, ct.c_int, ct.c_int64],
    "weft_cast": [ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_neg": [ct.c_void_p, ct.c_void_p],
    "weft_abs": [ct.c_void_p, ct.c_void_p],
    "weft_floor": [ct.c_void_p, ct.c_void_p],
    "weft_ceil": [ct.c_void_p, ct.c_void_p],
    "weft_sqrt": [ct.c_void_p, ct.c_void_p],
    "weft_exp": [ct.c_void_p, ct.c_void_p],
    "weft_log": [ct.c_void_p, ct.c_void_p],
    "weft_sin": [ct.c_void_p, ct.c_void_p],
    "weft_cos": [ct.c_void_p, ct.c_void_p],
    "weft_tan": [ct.c_void_p, ct.c_void_p],
    "weft_tanh": [ct.c_void_p, ct.c_void_p],
    "weft_erf": [ct.c_void_p, ct.c_void_p],
    "weft_not": [ct.c_void_p, ct.c_void_p],
    "weft_isfinite": [ct.c_void_p, ct.c_void_p],
    "weft_sum": [ct.c_void_p, ct.c_void_p],
    "weft_norm": [ct.c_void_p, ct.c_void_p],
    "weft_min": [ct.c_void_p, ct.c_void_p],
    "weft_max": [ct.c_void_p, ct.c_void_p],
    "weft_argmin": [ct.c_void_p, ct.c_void_p],
    "weft_argmax": [ct.c_void_p, ct.c_void_p],
    "weft_prefix_sum": [ct.c_void_p, ct.c_void_p],
    "weft_columns": [ct.c_void_p, ct.c_void_p, ct.c_int32, ct.c_int32],
    "weft_sum_across": [ct.c_void_p, ct.c_void_p],
    "weft_min_across": [ct.c_void_p, ct.c_void_p],
    "weft_max_across": [ct.c_void_p, ct.c_void_p],
    "weft_norm_across": [ct.c_void_p, ct.c_void_p],
    "weft_add": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_sub": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_mul": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_div": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_mod": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_minimum": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_maximum": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_pow": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_atan2": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_lt": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_le": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_gt": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_ge": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_eq": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_ne": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_and": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_or": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_dot": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_gather": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_filter": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_fma": [ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_select": [ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_shift": [ct.c_void_p, ct.c_void_p, ct.c_int64, ct.c_void_p],
    "weft_literal_complex": [ct.c_void_p, ct.c_double, ct.c_double],
    "weft_complex": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_conj": [ct.c_void_p, ct.c_void_p],
    "weft_real": [ct.c_void_p, ct.c_void_p],
    "weft_imag": [ct.c_void_p, ct.c_void_p],
    "weft_angle": [ct.c_void_p, ct.c_void_p],
    "weft_dotu": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_map_list": [ct.c_void_p, ct.POINTER(Op), ct.POINTER(ct.c_void_p), ct.c_int],
    "weft_reduce": [ct.c_void_p, ct.POINTER(Op), ct.c_void_p, ct.c_void_p],
    "weft_reduce_commutative": [ct.c_void_p, ct.POINTER(Op), ct.c_void_p, ct.c_void_p],
    "weft_scan": [ct.c_void_p, ct.POINTER(Op), ct.c_void_p, ct.c_void_p],
    "weft_spmv": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_spmv_transposed": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_diagonal": [ct.c_void_p, ct.c_void_p],
    "weft_bit_and": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_bit_or": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_bit_xor": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_bit_not": [ct.c_void_p, ct.c_void_p],
    "weft_left_shift": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_right_shift": [ct.c_void_p, ct.c_void_p, ct.c_void_p],
    "weft_popcount": [ct.c_void_p, ct.c_void_p],
    "weft_mean": [ct.c_void_p, ct.c_void_p],
    "weft_variance": [ct.c_void_p, ct.c_void_p, ct.c_int64],
    "weft_random_uniform": [ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_random_normal": [ct.c_void_p, ct.c_void_p, ct.c_void_p, ct.c_int],
    "weft_random_integers": [
        ct.c_void_p,
        ct.c_void_p,
        ct.c_void_p,
        ct.c_int,
        ct.c_int64,
        ct.c_int64,
    ],
}

RELEASES = {
    "weft_open": "weft_close",
    "weft_event_create": "weft_event_release",
    "weft_cuda_adopt_stream": "weft_stream_release",
    "weft_vec_zeros": "weft_vec_release",
    "weft_vec_from": "weft_vec_release",
    "weft_vec_wrap": "weft_vec_release",
    "weft_vec_copy": "weft_vec_release",
    "weft_vec_view": "weft_vec_release",
    "weft_vec_element": "weft_vec_release",
    "weft_csr_from_arrays": "weft_csr_release",
    "weft_matrix_to_csr": "weft_csr_release",
    "weft_matrix_create": "weft_matrix_release",
    "weft_matrix_from_parts": "weft_matrix_release",
    "weft_linop_create": "weft_linop_release",
    "weft_linop_preconditioner": "weft_linop_release",
    "weft_linop_from_solver": "weft_linop_release",
    "weft_solver_create": "weft_solver_release",
    "weft_solver_create_linop": "weft_solver_release",
    "weft_vec_slice": "weft_vec_release",
    "weft_vec_reshape": "weft_vec_release",
    "weft_vec_row": "weft_vec_release",
    "weft_matrix_ordering": "weft_vec_release",
    "weft_linop_amg": "weft_linop_release",
    "weft_linop_direct": "weft_linop_release",
    "weft_linop_schur": "weft_linop_release",
    "weft_vec_zeros_in": "weft_vec_release",
    "weft_block_zeros": "weft_vec_release",
    "weft_block_zeros_in": "weft_vec_release",
}
