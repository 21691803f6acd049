from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
PRIOR_HORSESHOE: Prior
PRIOR_HORSESHOE_PLUS: Prior
PRIOR_INVERSE_GAUSSIAN: Prior
PRIOR_NORMAL_GAMMA: Prior
PRIOR_SPIKE_SLAB_LASSO: Prior
PRIOR_STRAWDERMAN_BERGER: Prior
PRIOR_UNSPECIFIED: Prior

class Prior(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
