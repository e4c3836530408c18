"""The names that cv2.cuda has too, with the same arguments."""

from ._native import (
    DeviceInfo as DeviceInfo,
)
from ._native import (
    Event as Event,
)
from ._native import (
    GpuMat as GpuMat,
)
from ._native import (
    Stream as Stream,
)
from ._native import (
    absdiff as absdiff,
)
from ._native import (
    add as add,
)
from ._native import (
    addWeighted as addWeighted,
)
from ._native import (
    compare as compare,
)
from ._native import (
    countNonZero as countNonZero,
)
from ._native import (
    divide as divide,
)
from ._native import (
    getCudaEnabledDeviceCount as getCudaEnabledDeviceCount,
)
from ._native import (
    getDevice as getDevice,
)
from ._native import (
    max as max,
)
from ._native import (
    merge as merge,
)
from ._native import (
    min as min,
)
from ._native import (
    minMaxLoc as minMaxLoc,
)
from ._native import (
    multiply as multiply,
)
from ._native import (
    norm as norm,
)
from ._native import (
    setDevice as setDevice,
)
from ._native import (
    split as split,
)
from ._native import (
    subtract as subtract,
)
from ._native import (
    threshold as threshold,
)

Event_elapsedTime = Event.elapsedTime
Stream_Null = Stream.Null

EVENT_DEFAULT = Event_DEFAULT = 0
EVENT_BLOCKING_SYNC = Event_BLOCKING_SYNC = 1
EVENT_DISABLE_TIMING = Event_DISABLE_TIMING = 2
EVENT_INTERPROCESS = Event_INTERPROCESS = 4
