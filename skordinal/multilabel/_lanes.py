"""A sparse row against eight labels at a time, as single vector instructions.

The loops that LLVM vectorises test for overlap and finish with scalars, which with a few dozen
labels is most of their time. The sums here are those of the plain versions, bit for bit.

This reaches past numba's public API; benchmarks/multilabel/lanes.py measures what that buys.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

LANES = 8


def gather(
    matrix: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    size: int,
    factor: float,
    sums: np.ndarray,
    start: int,
) -> None:
    """sums += factor · x @ matrix, for the labels from ``start``."""
    lanes = slice(start, start + LANES)
    for entry in range(size):
        sums[lanes] += factor * values[entry] * matrix[features[entry], lanes]


def scatter(
    matrix: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    size: int,
    factor: float,
    steps: np.ndarray,
    start: int,
) -> None:
    """matrix += factor · x ⊗ steps, for the labels from ``start``."""
    lanes = slice(start, start + LANES)
    for entry in range(size):
        matrix[features[entry], lanes] += factor * values[entry] * steps[lanes]


def borrowed(arrays: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    """The same arrays, with their references not counted. The loop's caller must hold them.

    numba counts with an atomic instruction at each slice and call: a quarter of a short row's time.
    """
    return arrays


@intrinsic
def _uncounted(_, arrays):  # type: ignore[no-untyped-def]
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        views = []
        for kind, value in zip(arrays, cgutils.unpack_tuple(builder, arguments[0]), strict=True):
            view = context.make_array(kind)(context, builder, value)
            view.meminfo = view.meminfo.type(None)
            views.append(view._getvalue())
        return context.make_tuple(builder, arrays, views)

    return arrays(arrays), emit


@overload(borrowed)
def _borrowed(arrays):  # type: ignore[no-untyped-def]
    return lambda arrays: _uncounted(arrays)


def _vectorise(plain: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, features, values, line = (
            context.make_array(signature.args[at])(context, builder, arguments[at])
            for at in (0, 1, 2, 5)
        )
        size, factor, start = arguments[3], arguments[4], arguments[6]
        vector = ir.VectorType(factor.type, LANES)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        width = builder.extract_value(matrix.shape, 1)

        def lanes(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        held = cgutils.alloca_once_value(builder, builder.load(lanes(line, start), align=4))
        with cgutils.for_range(builder, size) as loop:
            feature = builder.load(builder.gep(features.data, [loop.index]))
            value = builder.fmul(factor, builder.load(builder.gep(values.data, [loop.index])))
            value = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            value = builder.shuffle_vector(value, value, zeros)
            weights = lanes(matrix, builder.add(builder.mul(feature, width), start))
            source, target = (weights, held) if plain is gather else (held, weights)
            product = builder.fmul(value, builder.load(source, align=4))
            builder.store(builder.fadd(builder.load(target, align=4), product), target, align=4)
        if plain is gather:
            builder.store(builder.load(held), lanes(line, start), align=4)

    @intrinsic
    def lowered(_, matrix, features, values, size, factor, line, start):  # type: ignore[no-untyped-def]
        arguments = matrix, features, values, types.int64, matrix.dtype, line, types.int64
        return types.void(*arguments), emit

    @overload(plain, jit_options={"forceinline": True})
    def typed(matrix, features, values, size, factor, line, start):  # type: ignore[no-untyped-def]
        return lambda matrix, features, values, size, factor, line, start: lowered(
            matrix, features, values, size, factor, line, start
        )


_vectorise(gather)
_vectorise(scatter)
