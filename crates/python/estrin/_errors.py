"""The exceptions of tracing."""

from ._native import CompileError


class TraceError(TypeError):
    """A function does something that is not elementwise arithmetic, or that estrin lacks."""

    __module__ = "estrin"


class UnsupportedTypeError(TraceError, CompileError):
    """A traced function applies an operation to a type that it does not take."""


class NeedsScalarsError(TraceError):
    """A function takes an array for one number, so it may be scalar code."""
