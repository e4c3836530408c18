"""OpenCV's functions on an NVIDIA GPU, or on the CPU without one: write `gpumat.` for `cv2.`."""

import atexit as _atexit

from . import _native, cuda as cuda, dnn as dnn
from ._colour_codes import *  # noqa: F403
from ._constants import *  # noqa: F403
from ._errors import error as error
from ._native import *  # noqa: F403

__version__ = _native.__version__

cuda_DeviceInfo = _native.DeviceInfo
cuda_Event = _native.Event
cuda_Filter = cuda.Filter
cuda_GpuMat = _native.GpuMat
cuda_Stream = _native.Stream
cuda_TemplateMatching = cuda.TemplateMatching

_atexit.register(_native._stop_releasing)
