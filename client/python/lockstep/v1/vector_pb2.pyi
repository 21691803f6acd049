from lockstep.v1 import config_pb2 as _config_pb2
from lockstep.v1 import prior_pb2 as _prior_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
TAU_ESTIMATOR_COUNT: TauEstimator
TAU_ESTIMATOR_MMLE: TauEstimator
TAU_ESTIMATOR_UNSPECIFIED: TauEstimator
TEST_KIND_BAYES: TestKind
TEST_KIND_GLRT: TestKind
TEST_KIND_GOF: TestKind
TEST_KIND_LOCAL_SUM: TestKind
TEST_KIND_SQUARED_SUM: TestKind
TEST_KIND_UNSPECIFIED: TestKind

class Coordinate(_message.Message):
    __slots__ = ["bh_selected", "index", "posterior_mean", "selected", "weight"]
    BH_SELECTED_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    POSTERIOR_MEAN_FIELD_NUMBER: _ClassVar[int]
    SELECTED_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    bh_selected: bool
    index: int
    posterior_mean: float
    selected: bool
    weight: float
    def __init__(self, index: _Optional[int] = ..., weight: _Optional[float] = ..., posterior_mean: _Optional[float] = ..., selected: bool = ..., bh_selected: bool = ...) -> None: ...

class IndexSet(_message.Message):
    __slots__ = ["indices"]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    indices: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, indices: _Optional[_Iterable[int]] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ["risk_lower_bound", "stream", "tests"]
    RISK_LOWER_BOUND_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    TESTS_FIELD_NUMBER: _ClassVar[int]
    risk_lower_bound: float
    stream: StreamDelay
    tests: _containers.RepeatedCompositeFieldContainer[TestRisk]
    def __init__(self, risk_lower_bound: _Optional[float] = ..., tests: _Optional[_Iterable[_Union[TestRisk, _Mapping]]] = ..., stream: _Optional[_Union[StreamDelay, _Mapping]] = ...) -> None: ...

class SelectOptions(_message.Message):
    __slots__ = ["alpha", "estimate_noise", "fdr", "noise", "prior", "signals", "tau", "tau_estimator"]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_NOISE_FIELD_NUMBER: _ClassVar[int]
    FDR_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    TAU_ESTIMATOR_FIELD_NUMBER: _ClassVar[int]
    TAU_FIELD_NUMBER: _ClassVar[int]
    alpha: float
    estimate_noise: bool
    fdr: float
    noise: float
    prior: _prior_pb2.Prior
    signals: int
    tau: float
    tau_estimator: TauEstimator
    def __init__(self, prior: _Optional[_Union[_prior_pb2.Prior, str]] = ..., tau: _Optional[float] = ..., signals: _Optional[int] = ..., tau_estimator: _Optional[_Union[TauEstimator, str]] = ..., alpha: _Optional[float] = ..., noise: _Optional[float] = ..., estimate_noise: bool = ..., fdr: _Optional[float] = ...) -> None: ...

class SelectSignalsRequest(_message.Message):
    __slots__ = ["options", "values"]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    options: SelectOptions
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ..., options: _Optional[_Union[SelectOptions, _Mapping]] = ...) -> None: ...

class Selection(_message.Message):
    __slots__ = ["bh_selected_count", "coordinates", "cut", "noise", "selected_count", "tau"]
    BH_SELECTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    NOISE_FIELD_NUMBER: _ClassVar[int]
    SELECTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    TAU_FIELD_NUMBER: _ClassVar[int]
    bh_selected_count: int
    coordinates: _containers.RepeatedCompositeFieldContainer[Coordinate]
    cut: float
    noise: float
    selected_count: int
    tau: float
    def __init__(self, tau: _Optional[float] = ..., noise: _Optional[float] = ..., cut: _Optional[float] = ..., selected_count: _Optional[int] = ..., bh_selected_count: _Optional[int] = ..., coordinates: _Optional[_Iterable[_Union[Coordinate, _Mapping]]] = ...) -> None: ...

class SetClass(_message.Message):
    __slots__ = ["k", "kind", "no_wrap", "sets", "shape", "sides"]
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    KIND_EXPLICIT: SetClass.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    KIND_HYPERCUBES: SetClass.Kind
    KIND_INTERVALS: SetClass.Kind
    KIND_MATCHINGS: SetClass.Kind
    KIND_SETS: SetClass.Kind
    KIND_SPANNING_TREES: SetClass.Kind
    KIND_UNSPECIFIED: SetClass.Kind
    K_FIELD_NUMBER: _ClassVar[int]
    NO_WRAP_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SIDES_FIELD_NUMBER: _ClassVar[int]
    k: int
    kind: SetClass.Kind
    no_wrap: bool
    sets: _containers.RepeatedCompositeFieldContainer[IndexSet]
    shape: _containers.RepeatedScalarFieldContainer[int]
    sides: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, kind: _Optional[_Union[SetClass.Kind, str]] = ..., k: _Optional[int] = ..., no_wrap: bool = ..., shape: _Optional[_Iterable[int]] = ..., sides: _Optional[_Iterable[int]] = ..., sets: _Optional[_Iterable[_Union[IndexSet, _Mapping]]] = ...) -> None: ...

class StreamDelay(_message.Message):
    __slots__ = ["detected_runs", "horizon_rows", "mean_rows", "runs"]
    DETECTED_RUNS_FIELD_NUMBER: _ClassVar[int]
    HORIZON_ROWS_FIELD_NUMBER: _ClassVar[int]
    MEAN_ROWS_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    detected_runs: int
    horizon_rows: int
    mean_rows: float
    runs: int
    def __init__(self, runs: _Optional[int] = ..., detected_runs: _Optional[int] = ..., horizon_rows: _Optional[int] = ..., mean_rows: _Optional[float] = ...) -> None: ...

class TestOptions(_message.Message):
    __slots__ = ["bins", "level", "paper_threshold", "rho", "seed", "set_class", "simulations", "test"]
    BINS_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    PAPER_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    RHO_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SET_CLASS_FIELD_NUMBER: _ClassVar[int]
    SIMULATIONS_FIELD_NUMBER: _ClassVar[int]
    TEST_FIELD_NUMBER: _ClassVar[int]
    bins: int
    level: float
    paper_threshold: bool
    rho: float
    seed: int
    set_class: SetClass
    simulations: int
    test: TestKind
    def __init__(self, test: _Optional[_Union[TestKind, str]] = ..., set_class: _Optional[_Union[SetClass, _Mapping]] = ..., rho: _Optional[float] = ..., bins: _Optional[int] = ..., level: _Optional[float] = ..., paper_threshold: bool = ..., simulations: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class TestResult(_message.Message):
    __slots__ = ["log_statistic", "p_value", "p_value_method", "reject", "set", "simulations", "statistic", "threshold"]
    class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    LOG_STATISTIC_FIELD_NUMBER: _ClassVar[int]
    METHOD_EXACT: TestResult.Method
    METHOD_MONTE_CARLO: TestResult.Method
    METHOD_UNSPECIFIED: TestResult.Method
    METHOD_UPPER_BOUND: TestResult.Method
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_METHOD_FIELD_NUMBER: _ClassVar[int]
    REJECT_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    SIMULATIONS_FIELD_NUMBER: _ClassVar[int]
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    log_statistic: float
    p_value: float
    p_value_method: TestResult.Method
    reject: bool
    set: _containers.RepeatedScalarFieldContainer[int]
    simulations: int
    statistic: float
    threshold: float
    def __init__(self, statistic: _Optional[float] = ..., p_value: _Optional[float] = ..., reject: bool = ..., set: _Optional[_Iterable[int]] = ..., p_value_method: _Optional[_Union[TestResult.Method, str]] = ..., simulations: _Optional[int] = ..., threshold: _Optional[float] = ..., log_statistic: _Optional[float] = ...) -> None: ...

class TestRisk(_message.Message):
    __slots__ = ["power", "risk", "simulations", "test"]
    POWER_FIELD_NUMBER: _ClassVar[int]
    RISK_FIELD_NUMBER: _ClassVar[int]
    SIMULATIONS_FIELD_NUMBER: _ClassVar[int]
    TEST_FIELD_NUMBER: _ClassVar[int]
    power: float
    risk: float
    simulations: int
    test: TestKind
    def __init__(self, test: _Optional[_Union[TestKind, str]] = ..., risk: _Optional[float] = ..., power: _Optional[float] = ..., simulations: _Optional[int] = ...) -> None: ...

class TestVectorRequest(_message.Message):
    __slots__ = ["options", "values"]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    options: TestOptions
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ..., options: _Optional[_Union[TestOptions, _Mapping]] = ...) -> None: ...

class TestKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class TauEstimator(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
