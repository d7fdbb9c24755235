from google.protobuf import any_pb2 as _any_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
EFFORT_NORMAL: Effort
EFFORT_PATIENT: Effort
EFFORT_QUICK: Effort
ELEMENT_TYPE_F32: ElementType
ELEMENT_TYPE_F64: ElementType
ELEMENT_TYPE_I32: ElementType
ELEMENT_TYPE_I64: ElementType
ELEMENT_TYPE_UNSPECIFIED: ElementType
ENDING_BREAKDOWN: Ending
ENDING_CONVERGED: Ending
ENDING_ITERATION_LIMIT: Ending
ENDING_STAGNATION: Ending
ENDING_UNSPECIFIED: Ending
FORMAT_COO: Format
FORMAT_CSC: Format
FORMAT_CSR: Format
ITERATIVE_METHOD_BICGSTAB: IterativeMethod
ITERATIVE_METHOD_CG: IterativeMethod
ITERATIVE_METHOD_GMRES: IterativeMethod
LOCATION_AUTO: Location
LOCATION_DEVICE: Location
LOCATION_HOST: Location
ORDERING_AMD: Ordering
ORDERING_AUTO: Ordering
ORDERING_COLAMD: Ordering
ORDERING_GIVEN: Ordering
ORDERING_METIS: Ordering
ORDERING_NATURAL: Ordering
ORDERING_RCM: Ordering
PIVOT_SOURCE_GIVEN: PivotSource
PIVOT_SOURCE_SEARCHED: PivotSource
PIVOT_SOURCE_STORED: PivotSource
PIVOT_USE_REFINED: PivotUse
PIVOT_USE_REPIVOTED: PivotUse
PIVOT_USE_REUSED: PivotUse
PLAN_SOURCE_CACHED: PlanSource
PLAN_SOURCE_ESTIMATED: PlanSource
PLAN_SOURCE_TUNED: PlanSource
PRECISION_F32: Precision
PRECISION_F64: Precision
PRECONDITIONER_KIND_FACTORS: PreconditionerKind
PRECONDITIONER_KIND_IC0: PreconditionerKind
PRECONDITIONER_KIND_ILU0: PreconditionerKind
PRECONDITIONER_KIND_JACOBI: PreconditionerKind
STORAGE_AUTO: Storage
STORAGE_CSR: Storage
STORAGE_ELLPACK_R: Storage
STORAGE_SELL: Storage
TRIANGLE_DETECT: Triangle
TRIANGLE_LOWER: Triangle
TRIANGLE_UPPER: Triangle

class Array(_message.Message):
    __slots__ = ["length", "numbers", "type"]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    length: int
    numbers: _containers.RepeatedScalarFieldContainer[float]
    type: ElementType
    def __init__(self, type: _Optional[_Union[ElementType, str]] = ..., length: _Optional[int] = ..., numbers: _Optional[_Iterable[float]] = ...) -> None: ...

class Device(_message.Message):
    __slots__ = ["compute_units", "driver", "has_f64", "in_use", "index", "is_gpu", "memory_bytes", "name", "platform"]
    COMPUTE_UNITS_FIELD_NUMBER: _ClassVar[int]
    DRIVER_FIELD_NUMBER: _ClassVar[int]
    HAS_F64_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    IN_USE_FIELD_NUMBER: _ClassVar[int]
    IS_GPU_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PLATFORM_FIELD_NUMBER: _ClassVar[int]
    compute_units: int
    driver: str
    has_f64: bool
    in_use: bool
    index: int
    is_gpu: bool
    memory_bytes: int
    name: str
    platform: str
    def __init__(self, index: _Optional[int] = ..., name: _Optional[str] = ..., platform: _Optional[str] = ..., driver: _Optional[str] = ..., is_gpu: bool = ..., has_f64: bool = ..., compute_units: _Optional[int] = ..., memory_bytes: _Optional[int] = ..., in_use: bool = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ["cause", "code", "column", "reason", "row"]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    cause: str
    code: int
    column: int
    reason: str
    row: int
    def __init__(self, code: _Optional[int] = ..., reason: _Optional[str] = ..., cause: _Optional[str] = ..., row: _Optional[int] = ..., column: _Optional[int] = ...) -> None: ...

class ForgetPlansReply(_message.Message):
    __slots__ = ["count"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class ForgetPlansRequest(_message.Message):
    __slots__ = ["all", "fingerprint_prefix"]
    ALL_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_PREFIX_FIELD_NUMBER: _ClassVar[int]
    all: bool
    fingerprint_prefix: str
    def __init__(self, fingerprint_prefix: _Optional[str] = ..., all: bool = ...) -> None: ...

class GeneralOptions(_message.Message):
    __slots__ = ["storage"]
    STORAGE_FIELD_NUMBER: _ClassVar[int]
    storage: Storage
    def __init__(self, storage: _Optional[_Union[Storage, str]] = ...) -> None: ...

class GetFactorsReply(_message.Message):
    __slots__ = ["data", "lower_entries", "upper_entries"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    LOWER_ENTRIES_FIELD_NUMBER: _ClassVar[int]
    UPPER_ENTRIES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    lower_entries: int
    upper_entries: int
    def __init__(self, lower_entries: _Optional[int] = ..., upper_entries: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class GetFactorsRequest(_message.Message):
    __slots__ = ["handle"]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    handle: str
    def __init__(self, handle: _Optional[str] = ...) -> None: ...

class GetPlanRequest(_message.Message):
    __slots__ = ["handle", "omit_profile", "use"]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    OMIT_PROFILE_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    handle: str
    omit_profile: bool
    use: Use
    def __init__(self, handle: _Optional[str] = ..., use: _Optional[_Union[Use, _Mapping]] = ..., omit_profile: bool = ...) -> None: ...

class GraphOptions(_message.Message):
    __slots__ = ["undirected"]
    UNDIRECTED_FIELD_NUMBER: _ClassVar[int]
    undirected: bool
    def __init__(self, undirected: bool = ...) -> None: ...

class ImportPlansReply(_message.Message):
    __slots__ = ["count"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class Iteration(_message.Message):
    __slots__ = ["absolute_tolerance", "location", "max_iterations", "method", "preconditioner", "relative_tolerance", "restart", "stream_residuals"]
    ABSOLUTE_TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    MAX_ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONER_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    RESTART_FIELD_NUMBER: _ClassVar[int]
    STREAM_RESIDUALS_FIELD_NUMBER: _ClassVar[int]
    absolute_tolerance: float
    location: Location
    max_iterations: int
    method: IterativeMethod
    preconditioner: str
    relative_tolerance: float
    restart: int
    stream_residuals: bool
    def __init__(self, method: _Optional[_Union[IterativeMethod, str]] = ..., preconditioner: _Optional[str] = ..., relative_tolerance: _Optional[float] = ..., absolute_tolerance: _Optional[float] = ..., max_iterations: _Optional[int] = ..., restart: _Optional[int] = ..., location: _Optional[_Union[Location, str]] = ..., stream_residuals: bool = ...) -> None: ...

class IterationResult(_message.Message):
    __slots__ = ["ending", "iterations", "location", "relative_residual", "shift"]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    SHIFT_FIELD_NUMBER: _ClassVar[int]
    ending: Ending
    iterations: int
    location: Location
    relative_residual: float
    shift: float
    def __init__(self, ending: _Optional[_Union[Ending, str]] = ..., iterations: _Optional[int] = ..., relative_residual: _Optional[float] = ..., location: _Optional[_Union[Location, str]] = ..., shift: _Optional[float] = ...) -> None: ...

class LevelSummary(_message.Message):
    __slots__ = ["count", "greatest_rows", "least_rows", "mean_rows"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    GREATEST_ROWS_FIELD_NUMBER: _ClassVar[int]
    LEAST_ROWS_FIELD_NUMBER: _ClassVar[int]
    MEAN_ROWS_FIELD_NUMBER: _ClassVar[int]
    count: int
    greatest_rows: int
    least_rows: int
    mean_rows: float
    def __init__(self, count: _Optional[int] = ..., least_rows: _Optional[int] = ..., mean_rows: _Optional[float] = ..., greatest_rows: _Optional[int] = ...) -> None: ...

class LevelTime(_message.Message):
    __slots__ = ["cpu_seconds", "entries", "first_level", "gpu_seconds", "level_count", "oracle_device", "plan_device", "rows"]
    CPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FIRST_LEVEL_FIELD_NUMBER: _ClassVar[int]
    GPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    LEVEL_COUNT_FIELD_NUMBER: _ClassVar[int]
    ORACLE_DEVICE_FIELD_NUMBER: _ClassVar[int]
    PLAN_DEVICE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    cpu_seconds: float
    entries: int
    first_level: int
    gpu_seconds: float
    level_count: int
    oracle_device: str
    plan_device: str
    rows: int
    def __init__(self, first_level: _Optional[int] = ..., level_count: _Optional[int] = ..., rows: _Optional[int] = ..., entries: _Optional[int] = ..., cpu_seconds: _Optional[float] = ..., gpu_seconds: _Optional[float] = ..., oracle_device: _Optional[str] = ..., plan_device: _Optional[str] = ...) -> None: ...

class ListDevicesReply(_message.Message):
    __slots__ = ["advice", "devices", "machine"]
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    MACHINE_FIELD_NUMBER: _ClassVar[int]
    advice: str
    devices: _containers.RepeatedCompositeFieldContainer[Device]
    machine: Machine
    def __init__(self, machine: _Optional[_Union[Machine, _Mapping]] = ..., devices: _Optional[_Iterable[_Union[Device, _Mapping]]] = ..., advice: _Optional[str] = ...) -> None: ...

class ListDevicesRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListPlansRequest(_message.Message):
    __slots__ = ["fingerprint_prefix", "with_profiles"]
    FINGERPRINT_PREFIX_FIELD_NUMBER: _ClassVar[int]
    WITH_PROFILES_FIELD_NUMBER: _ClassVar[int]
    fingerprint_prefix: str
    with_profiles: bool
    def __init__(self, fingerprint_prefix: _Optional[str] = ..., with_profiles: bool = ...) -> None: ...

class LuOptions(_message.Message):
    __slots__ = ["column_order", "memory_budget_bytes", "ordering", "pivot_boost", "pivot_threshold", "row_order", "skip_checks", "zero_pivot_tolerance"]
    COLUMN_ORDER_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BUDGET_BYTES_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    PIVOT_BOOST_FIELD_NUMBER: _ClassVar[int]
    PIVOT_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    ROW_ORDER_FIELD_NUMBER: _ClassVar[int]
    SKIP_CHECKS_FIELD_NUMBER: _ClassVar[int]
    ZERO_PIVOT_TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    column_order: _containers.RepeatedScalarFieldContainer[int]
    memory_budget_bytes: int
    ordering: Ordering
    pivot_boost: float
    pivot_threshold: float
    row_order: _containers.RepeatedScalarFieldContainer[int]
    skip_checks: bool
    zero_pivot_tolerance: float
    def __init__(self, ordering: _Optional[_Union[Ordering, str]] = ..., pivot_threshold: _Optional[float] = ..., zero_pivot_tolerance: _Optional[float] = ..., pivot_boost: _Optional[float] = ..., skip_checks: bool = ..., memory_budget_bytes: _Optional[int] = ..., row_order: _Optional[_Iterable[int]] = ..., column_order: _Optional[_Iterable[int]] = ...) -> None: ...

class LuReport(_message.Message):
    __slots__ = ["analysis_seconds", "backward_error", "check_seconds", "condition_estimate", "factor_entries", "fill_ratio", "flops", "matrix_entries", "matrix_norm", "ordering", "ordering_seconds", "pivot_growth", "pivot_source", "pivots", "refactor_seconds", "refinements", "residual_norm", "scaled_residual", "search_seconds", "solution_norm", "solve_seconds", "warning"]
    ANALYSIS_SECONDS_FIELD_NUMBER: _ClassVar[int]
    BACKWARD_ERROR_FIELD_NUMBER: _ClassVar[int]
    CHECK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    CONDITION_ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    FACTOR_ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FILL_RATIO_FIELD_NUMBER: _ClassVar[int]
    FLOPS_FIELD_NUMBER: _ClassVar[int]
    MATRIX_ENTRIES_FIELD_NUMBER: _ClassVar[int]
    MATRIX_NORM_FIELD_NUMBER: _ClassVar[int]
    ORDERING_FIELD_NUMBER: _ClassVar[int]
    ORDERING_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PIVOTS_FIELD_NUMBER: _ClassVar[int]
    PIVOT_GROWTH_FIELD_NUMBER: _ClassVar[int]
    PIVOT_SOURCE_FIELD_NUMBER: _ClassVar[int]
    REFACTOR_SECONDS_FIELD_NUMBER: _ClassVar[int]
    REFINEMENTS_FIELD_NUMBER: _ClassVar[int]
    RESIDUAL_NORM_FIELD_NUMBER: _ClassVar[int]
    SCALED_RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    SEARCH_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SOLUTION_NORM_FIELD_NUMBER: _ClassVar[int]
    SOLVE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    analysis_seconds: float
    backward_error: float
    check_seconds: float
    condition_estimate: float
    factor_entries: int
    fill_ratio: float
    flops: float
    matrix_entries: int
    matrix_norm: float
    ordering: Ordering
    ordering_seconds: float
    pivot_growth: float
    pivot_source: PivotSource
    pivots: PivotUse
    refactor_seconds: float
    refinements: int
    residual_norm: float
    scaled_residual: float
    search_seconds: float
    solution_norm: float
    solve_seconds: float
    warning: str
    def __init__(self, ordering: _Optional[_Union[Ordering, str]] = ..., pivot_source: _Optional[_Union[PivotSource, str]] = ..., pivots: _Optional[_Union[PivotUse, str]] = ..., matrix_entries: _Optional[int] = ..., factor_entries: _Optional[int] = ..., fill_ratio: _Optional[float] = ..., flops: _Optional[float] = ..., pivot_growth: _Optional[float] = ..., condition_estimate: _Optional[float] = ..., warning: _Optional[str] = ..., refinements: _Optional[int] = ..., backward_error: _Optional[float] = ..., residual_norm: _Optional[float] = ..., matrix_norm: _Optional[float] = ..., solution_norm: _Optional[float] = ..., scaled_residual: _Optional[float] = ..., ordering_seconds: _Optional[float] = ..., search_seconds: _Optional[float] = ..., analysis_seconds: _Optional[float] = ..., refactor_seconds: _Optional[float] = ..., solve_seconds: _Optional[float] = ..., check_seconds: _Optional[float] = ...) -> None: ...

class Machine(_message.Message):
    __slots__ = ["cpu", "driver", "gpu", "threads"]
    CPU_FIELD_NUMBER: _ClassVar[int]
    DRIVER_FIELD_NUMBER: _ClassVar[int]
    GPU_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    cpu: str
    driver: str
    gpu: str
    threads: int
    def __init__(self, cpu: _Optional[str] = ..., threads: _Optional[int] = ..., gpu: _Optional[str] = ..., driver: _Optional[str] = ...) -> None: ...

class Matrix(_message.Message):
    __slots__ = ["columns", "format", "inner", "outer", "rows", "values"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    INNER_FIELD_NUMBER: _ClassVar[int]
    OUTER_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    columns: int
    format: Format
    inner: Array
    outer: Array
    rows: int
    values: Array
    def __init__(self, format: _Optional[_Union[Format, str]] = ..., rows: _Optional[int] = ..., columns: _Optional[int] = ..., outer: _Optional[_Union[Array, _Mapping]] = ..., inner: _Optional[_Union[Array, _Mapping]] = ..., values: _Optional[_Union[Array, _Mapping]] = ...) -> None: ...

class Phases(_message.Message):
    __slots__ = ["download_seconds", "gigabytes_per_second", "gigaflops", "kernel_seconds", "upload_seconds"]
    DOWNLOAD_SECONDS_FIELD_NUMBER: _ClassVar[int]
    GIGABYTES_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    GIGAFLOPS_FIELD_NUMBER: _ClassVar[int]
    KERNEL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_SECONDS_FIELD_NUMBER: _ClassVar[int]
    download_seconds: float
    gigabytes_per_second: float
    gigaflops: float
    kernel_seconds: float
    upload_seconds: float
    def __init__(self, upload_seconds: _Optional[float] = ..., kernel_seconds: _Optional[float] = ..., download_seconds: _Optional[float] = ..., gigaflops: _Optional[float] = ..., gigabytes_per_second: _Optional[float] = ...) -> None: ...

class PlanFile(_message.Message):
    __slots__ = ["format_version", "plans"]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    plans: _containers.RepeatedCompositeFieldContainer[TuningRecord]
    def __init__(self, format_version: _Optional[int] = ..., plans: _Optional[_Iterable[_Union[TuningRecord, _Mapping]]] = ...) -> None: ...

class PlanKey(_message.Message):
    __slots__ = ["fingerprint", "kernel_version", "location", "machine", "operation", "options", "precision", "rhs_class"]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    KERNEL_VERSION_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    MACHINE_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    RHS_CLASS_FIELD_NUMBER: _ClassVar[int]
    fingerprint: str
    kernel_version: int
    location: str
    machine: Machine
    operation: str
    options: str
    precision: str
    rhs_class: int
    def __init__(self, fingerprint: _Optional[str] = ..., operation: _Optional[str] = ..., options: _Optional[str] = ..., precision: _Optional[str] = ..., rhs_class: _Optional[int] = ..., location: _Optional[str] = ..., machine: _Optional[_Union[Machine, _Mapping]] = ..., kernel_version: _Optional[int] = ...) -> None: ...

class PlanReport(_message.Message):
    __slots__ = ["key", "lu", "plan", "record", "status"]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LU_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    key: PlanKey
    lu: LuReport
    plan: str
    record: TuningRecord
    status: PlanStatus
    def __init__(self, status: _Optional[_Union[PlanStatus, _Mapping]] = ..., plan: _Optional[str] = ..., key: _Optional[_Union[PlanKey, _Mapping]] = ..., record: _Optional[_Union[TuningRecord, _Mapping]] = ..., lu: _Optional[_Union[LuReport, _Mapping]] = ...) -> None: ...

class PlanStatus(_message.Message):
    __slots__ = ["id", "source"]
    ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    source: PlanSource
    def __init__(self, id: _Optional[str] = ..., source: _Optional[_Union[PlanSource, str]] = ...) -> None: ...

class PreconditionerOptions(_message.Message):
    __slots__ = ["kind"]
    KIND_FIELD_NUMBER: _ClassVar[int]
    kind: PreconditionerKind
    def __init__(self, kind: _Optional[_Union[PreconditionerKind, str]] = ...) -> None: ...

class Product(_message.Message):
    __slots__ = ["alpha", "beta", "time_phases"]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    BETA_FIELD_NUMBER: _ClassVar[int]
    TIME_PHASES_FIELD_NUMBER: _ClassVar[int]
    alpha: float
    beta: float
    time_phases: bool
    def __init__(self, alpha: _Optional[float] = ..., beta: _Optional[float] = ..., time_phases: bool = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ["fraction", "phase"]
    FRACTION_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    fraction: float
    phase: str
    def __init__(self, phase: _Optional[str] = ..., fraction: _Optional[float] = ...) -> None: ...

class RaceResult(_message.Message):
    __slots__ = ["devices", "plan", "seconds"]
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    devices: str
    plan: str
    seconds: float
    def __init__(self, devices: _Optional[str] = ..., plan: _Optional[str] = ..., seconds: _Optional[float] = ...) -> None: ...

class ReleaseReply(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ["handle"]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    handle: str
    def __init__(self, handle: _Optional[str] = ...) -> None: ...

class Search(_message.Message):
    __slots__ = ["report_frontiers"]
    REPORT_FRONTIERS_FIELD_NUMBER: _ClassVar[int]
    report_frontiers: bool
    def __init__(self, report_frontiers: bool = ...) -> None: ...

class ShareMemoryReply(_message.Message):
    __slots__ = ["max_regions", "proof", "socket_suffix", "token"]
    MAX_REGIONS_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    SOCKET_SUFFIX_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    max_regions: int
    proof: bytes
    socket_suffix: str
    token: bytes
    def __init__(self, token: _Optional[bytes] = ..., socket_suffix: _Optional[str] = ..., proof: _Optional[bytes] = ..., max_regions: _Optional[int] = ...) -> None: ...

class ShareMemoryRequest(_message.Message):
    __slots__ = ["handle"]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    handle: str
    def __init__(self, handle: _Optional[str] = ...) -> None: ...

class SharedArray(_message.Message):
    __slots__ = ["length", "offset_bytes", "region", "type"]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    OFFSET_BYTES_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    length: int
    offset_bytes: int
    region: int
    type: ElementType
    def __init__(self, region: _Optional[int] = ..., offset_bytes: _Optional[int] = ..., type: _Optional[_Union[ElementType, str]] = ..., length: _Optional[int] = ...) -> None: ...

class SharedRequest(_message.Message):
    __slots__ = ["attach", "detach", "solve", "token", "update_values"]
    ATTACH_FIELD_NUMBER: _ClassVar[int]
    DETACH_FIELD_NUMBER: _ClassVar[int]
    SOLVE_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    UPDATE_VALUES_FIELD_NUMBER: _ClassVar[int]
    attach: int
    detach: int
    solve: SharedSolve
    token: bytes
    update_values: SharedArray
    def __init__(self, token: _Optional[bytes] = ..., attach: _Optional[int] = ..., detach: _Optional[int] = ..., solve: _Optional[_Union[SharedSolve, _Mapping]] = ..., update_values: _Optional[_Union[SharedArray, _Mapping]] = ...) -> None: ...

class SharedSolve(_message.Message):
    __slots__ = ["b", "initial", "measure_error", "task", "use", "values", "verify", "x"]
    B_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    MEASURE_ERROR_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    VERIFY_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    b: SharedArray
    initial: SharedArray
    measure_error: bool
    task: Task
    use: Use
    values: SharedArray
    verify: bool
    x: SharedArray
    def __init__(self, use: _Optional[_Union[Use, _Mapping]] = ..., b: _Optional[_Union[SharedArray, _Mapping]] = ..., x: _Optional[_Union[SharedArray, _Mapping]] = ..., measure_error: bool = ..., verify: bool = ..., task: _Optional[_Union[Task, _Mapping]] = ..., initial: _Optional[_Union[SharedArray, _Mapping]] = ..., values: _Optional[_Union[SharedArray, _Mapping]] = ...) -> None: ...

class SolveReply(_message.Message):
    __slots__ = ["backward_error", "data", "failure", "iteration", "largest_degree", "lu", "phases", "plan", "progress", "reference_difference", "run_seconds", "x"]
    BACKWARD_ERROR_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    ITERATION_FIELD_NUMBER: _ClassVar[int]
    LARGEST_DEGREE_FIELD_NUMBER: _ClassVar[int]
    LU_FIELD_NUMBER: _ClassVar[int]
    PHASES_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_DIFFERENCE_FIELD_NUMBER: _ClassVar[int]
    RUN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    backward_error: float
    data: bytes
    failure: Failure
    iteration: IterationResult
    largest_degree: int
    lu: LuReport
    phases: Phases
    plan: PlanStatus
    progress: TaskProgress
    reference_difference: float
    run_seconds: float
    x: Array
    def __init__(self, failure: _Optional[_Union[Failure, _Mapping]] = ..., x: _Optional[_Union[Array, _Mapping]] = ..., plan: _Optional[_Union[PlanStatus, _Mapping]] = ..., run_seconds: _Optional[float] = ..., backward_error: _Optional[float] = ..., reference_difference: _Optional[float] = ..., phases: _Optional[_Union[Phases, _Mapping]] = ..., iteration: _Optional[_Union[IterationResult, _Mapping]] = ..., progress: _Optional[_Union[TaskProgress, _Mapping]] = ..., lu: _Optional[_Union[LuReport, _Mapping]] = ..., largest_degree: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class SolveRequest(_message.Message):
    __slots__ = ["b", "data", "handle", "initial", "measure_error", "stripes", "task", "use", "values", "verify"]
    B_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    MEASURE_ERROR_FIELD_NUMBER: _ClassVar[int]
    STRIPES_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    VERIFY_FIELD_NUMBER: _ClassVar[int]
    b: Array
    data: bytes
    handle: str
    initial: Array
    measure_error: bool
    stripes: _containers.RepeatedScalarFieldContainer[str]
    task: Task
    use: Use
    values: Array
    verify: bool
    def __init__(self, handle: _Optional[str] = ..., use: _Optional[_Union[Use, _Mapping]] = ..., b: _Optional[_Union[Array, _Mapping]] = ..., measure_error: bool = ..., verify: bool = ..., task: _Optional[_Union[Task, _Mapping]] = ..., initial: _Optional[_Union[Array, _Mapping]] = ..., values: _Optional[_Union[Array, _Mapping]] = ..., stripes: _Optional[_Iterable[str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Status(_message.Message):
    __slots__ = ["code", "details", "message"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    details: _containers.RepeatedCompositeFieldContainer[_any_pb2.Any]
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., details: _Optional[_Iterable[_Union[_any_pb2.Any, _Mapping]]] = ...) -> None: ...

class StripeMessage(_message.Message):
    __slots__ = ["data", "name"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    name: str
    def __init__(self, name: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ["iteration", "product", "search"]
    ITERATION_FIELD_NUMBER: _ClassVar[int]
    PRODUCT_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    iteration: Iteration
    product: Product
    search: Search
    def __init__(self, product: _Optional[_Union[Product, _Mapping]] = ..., iteration: _Optional[_Union[Iteration, _Mapping]] = ..., search: _Optional[_Union[Search, _Mapping]] = ...) -> None: ...

class TaskProgress(_message.Message):
    __slots__ = ["frontier_sizes", "residuals", "variant"]
    FRONTIER_SIZES_FIELD_NUMBER: _ClassVar[int]
    RESIDUALS_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    frontier_sizes: _containers.RepeatedScalarFieldContainer[int]
    residuals: _containers.RepeatedScalarFieldContainer[float]
    variant: str
    def __init__(self, residuals: _Optional[_Iterable[float]] = ..., frontier_sizes: _Optional[_Iterable[int]] = ..., variant: _Optional[str] = ...) -> None: ...

class TriangularOptions(_message.Message):
    __slots__ = ["take_triangle", "triangle", "unit_diagonal"]
    TAKE_TRIANGLE_FIELD_NUMBER: _ClassVar[int]
    TRIANGLE_FIELD_NUMBER: _ClassVar[int]
    UNIT_DIAGONAL_FIELD_NUMBER: _ClassVar[int]
    take_triangle: bool
    triangle: Triangle
    unit_diagonal: bool
    def __init__(self, triangle: _Optional[_Union[Triangle, str]] = ..., take_triangle: bool = ..., unit_diagonal: bool = ...) -> None: ...

class TridiagonalOptions(_message.Message):
    __slots__ = ["interleaved", "systems"]
    INTERLEAVED_FIELD_NUMBER: _ClassVar[int]
    SYSTEMS_FIELD_NUMBER: _ClassVar[int]
    interleaved: bool
    systems: int
    def __init__(self, systems: _Optional[int] = ..., interleaved: bool = ...) -> None: ...

class TuneReply(_message.Message):
    __slots__ = ["progress", "report"]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    progress: Progress
    report: PlanReport
    def __init__(self, progress: _Optional[_Union[Progress, _Mapping]] = ..., report: _Optional[_Union[PlanReport, _Mapping]] = ...) -> None: ...

class TuneRequest(_message.Message):
    __slots__ = ["effort", "force", "handle", "use"]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    effort: Effort
    force: bool
    handle: str
    use: Use
    def __init__(self, handle: _Optional[str] = ..., use: _Optional[_Union[Use, _Mapping]] = ..., effort: _Optional[_Union[Effort, str]] = ..., force: bool = ...) -> None: ...

class TuningRecord(_message.Message):
    __slots__ = ["cpu_seconds", "effort", "entries", "gpu_seconds", "key", "levels", "oracle_seconds", "payload", "plan_seconds", "profile", "race", "rows", "tuned_at_unix_seconds", "tuning_seconds"]
    CPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    EFFORT_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    GPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    ORACLE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    PLAN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    RACE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TUNED_AT_UNIX_SECONDS_FIELD_NUMBER: _ClassVar[int]
    TUNING_SECONDS_FIELD_NUMBER: _ClassVar[int]
    cpu_seconds: float
    effort: str
    entries: int
    gpu_seconds: float
    key: PlanKey
    levels: LevelSummary
    oracle_seconds: float
    payload: bytes
    plan_seconds: float
    profile: _containers.RepeatedCompositeFieldContainer[LevelTime]
    race: _containers.RepeatedCompositeFieldContainer[RaceResult]
    rows: int
    tuned_at_unix_seconds: int
    tuning_seconds: float
    def __init__(self, key: _Optional[_Union[PlanKey, _Mapping]] = ..., rows: _Optional[int] = ..., entries: _Optional[int] = ..., levels: _Optional[_Union[LevelSummary, _Mapping]] = ..., payload: _Optional[bytes] = ..., plan_seconds: _Optional[float] = ..., cpu_seconds: _Optional[float] = ..., gpu_seconds: _Optional[float] = ..., oracle_seconds: _Optional[float] = ..., effort: _Optional[str] = ..., tuning_seconds: _Optional[float] = ..., tuned_at_unix_seconds: _Optional[int] = ..., race: _Optional[_Iterable[_Union[RaceResult, _Mapping]]] = ..., profile: _Optional[_Iterable[_Union[LevelTime, _Mapping]]] = ...) -> None: ...

class UpdateValuesReply(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class UpdateValuesRequest(_message.Message):
    __slots__ = ["data", "handle", "matrix", "stripes", "values"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    STRIPES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    handle: str
    matrix: Matrix
    stripes: _containers.RepeatedScalarFieldContainer[str]
    values: Array
    def __init__(self, handle: _Optional[str] = ..., values: _Optional[_Union[Array, _Mapping]] = ..., matrix: _Optional[_Union[Matrix, _Mapping]] = ..., stripes: _Optional[_Iterable[str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class UploadReply(_message.Message):
    __slots__ = ["columns", "entries", "fingerprint", "handle", "levels", "operation", "rows", "triangle"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TRIANGLE_FIELD_NUMBER: _ClassVar[int]
    columns: int
    entries: int
    fingerprint: str
    handle: str
    levels: LevelSummary
    operation: str
    rows: int
    triangle: Triangle
    def __init__(self, handle: _Optional[str] = ..., fingerprint: _Optional[str] = ..., operation: _Optional[str] = ..., triangle: _Optional[_Union[Triangle, str]] = ..., rows: _Optional[int] = ..., columns: _Optional[int] = ..., entries: _Optional[int] = ..., levels: _Optional[_Union[LevelSummary, _Mapping]] = ...) -> None: ...

class UploadRequest(_message.Message):
    __slots__ = ["data", "general", "graph", "keep_plan", "lu", "matrix", "precision", "preconditioner", "stripes", "triangular", "tridiagonal"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    GENERAL_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    KEEP_PLAN_FIELD_NUMBER: _ClassVar[int]
    LU_FIELD_NUMBER: _ClassVar[int]
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONER_FIELD_NUMBER: _ClassVar[int]
    STRIPES_FIELD_NUMBER: _ClassVar[int]
    TRIANGULAR_FIELD_NUMBER: _ClassVar[int]
    TRIDIAGONAL_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    general: GeneralOptions
    graph: GraphOptions
    keep_plan: bool
    lu: LuOptions
    matrix: Matrix
    precision: Precision
    preconditioner: PreconditionerOptions
    stripes: _containers.RepeatedScalarFieldContainer[str]
    triangular: TriangularOptions
    tridiagonal: TridiagonalOptions
    def __init__(self, matrix: _Optional[_Union[Matrix, _Mapping]] = ..., precision: _Optional[_Union[Precision, str]] = ..., keep_plan: bool = ..., triangular: _Optional[_Union[TriangularOptions, _Mapping]] = ..., general: _Optional[_Union[GeneralOptions, _Mapping]] = ..., preconditioner: _Optional[_Union[PreconditionerOptions, _Mapping]] = ..., lu: _Optional[_Union[LuOptions, _Mapping]] = ..., tridiagonal: _Optional[_Union[TridiagonalOptions, _Mapping]] = ..., graph: _Optional[_Union[GraphOptions, _Mapping]] = ..., stripes: _Optional[_Iterable[str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Use(_message.Message):
    __slots__ = ["rhs_count", "transposed"]
    RHS_COUNT_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSED_FIELD_NUMBER: _ClassVar[int]
    rhs_count: int
    transposed: bool
    def __init__(self, transposed: bool = ..., rhs_count: _Optional[int] = ...) -> None: ...

class ElementType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Format(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Precision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Triangle(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Storage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class PreconditionerKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Ordering(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class IterativeMethod(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Location(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class PlanSource(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Ending(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class PivotSource(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class PivotUse(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Effort(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
