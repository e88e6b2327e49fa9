"""All cores for arrays that NumPy walks in small pieces: broadcast, sliced or converted ones.

A ufunc's loop uses threads only for one long stretch. Otherwise each thread calls the ufunc on a
slab of the operands.
"""

import math
from typing import Any

import numpy as np

from ._native import Loop


def call(loop: Loop, operands: list[Any], keywords: dict[str, Any]) -> Any:
    arrays = [np.asanyarray(operand) for operand in operands]
    outputs = keywords.get("out")
    is_plain = all(type(array) is np.ndarray for array in (*arrays, *(outputs or ())))
    if not is_plain or keywords.keys() - {"out", "signature"}:
        return loop.ufunc(*operands, **keywords)
    shape = np.broadcast(*arrays, *(outputs or ())).shape
    size = math.prod(shape)
    if not loop.splits(size) or (outputs and not _are_separate(outputs, arrays, shape)):
        return loop.ufunc(*operands, **keywords)

    outputs = outputs or _allocate(arrays, loop.outputs)
    # The slowest axis that is long enough to share out evenly.
    axis = max(range(len(shape)), key=lambda it: (min(shape[it], 64), abs(outputs[0].strides[it])))
    inputs = [np.broadcast_to(a, shape) if a.ndim else it for a, it in zip(arrays, operands)]
    row = size // shape[axis]

    def run(start: int, stop: int) -> None:
        slab = (slice(None),) * axis + (slice(start // row, stop // row),)
        loop.ufunc(
            *(value[slab] if np.ndim(value) else value for value in inputs),
            **{**keywords, "out": tuple(output[slab] for output in outputs)},
        )

    loop.split(size, run)
    return outputs if len(outputs) > 1 else outputs[0]


def _are_separate(outputs: tuple[Any, ...], arrays: list[Any], shape: tuple[int, ...]) -> bool:
    """Whether no slab's results can reach another slab's operands."""
    return all(
        output.shape == shape
        and not any(
            np.may_share_memory(output, other)
            for other in (*outputs[:index], *(it for it in arrays if it is not output))
        )
        for index, output in enumerate(outputs)
    )


def _allocate(arrays: list[Any], dtypes: list[str]) -> tuple[Any, ...]:
    """Results in the memory order that the ufunc would choose."""
    operands: list[Any] = [*arrays, *[None] * len(dtypes)]
    kinds: list[Any] = [*[None] * len(arrays), *dtypes]
    return tuple(np.nditer(operands, op_dtypes=kinds).operands[len(arrays) :])
