"""The exceptions."""


class error(Exception):
    """Any failure. Most are also a ValueError, TypeError, IndexError or MemoryError."""


class ArgumentValueError(error, ValueError):
    """An argument has a shape or a value that the call cannot take."""


class ArgumentTypeError(error, TypeError):
    """An argument has a type or a dtype that the call cannot take."""


class OutOfRangeError(ArgumentValueError, IndexError):
    """An index or a region is outside its matrix."""


class OutOfMemoryError(error, MemoryError):
    """The device's memory is full. The library stays usable."""


error.__module__ = "gpumat"
