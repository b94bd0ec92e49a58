"""Squared distances from a point to a tile of rows, with the sums held in vector registers.

Numba vectorises only an innermost loop. Written plainly, this one would load and store its sums
once for each feature, so it is given to LLVM as vector instructions. LLVM
fits them to whatever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ._simd import TILE

# Four AVX2 registers. With more, LLVM runs out of them when it unrolls the loop.
_STRIP_BYTES = 128
_FUSED = ("contract",)


def _squared_distances(
    _typing: Any, tiles: Any, tile: Any, points: Any, point: Any, out: Any
) -> Any:
    """Write to ``out`` the squared distance from ``points[point]`` to each row of ``tiles[tile]``.

    For use inside compiled functions. Differences are squared directly, because |a|² − 2ab + |b|²
    loses every digit far from the origin.
    """
    if any(array.layout != "C" or array.dtype != out.dtype for array in (tiles, points, out)):
        return None
    return types.void(tiles, types.intp, points, types.intp, out), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    tiles, points, out = (
        context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 4)
    )
    dtype = signature.args[4].dtype
    item_bytes = dtype.bitwidth // 8
    width = _STRIP_BYTES // item_bytes
    strip = ir.VectorType(context.get_value_type(dtype), width)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), width), None)
    n_features = builder.extract_value(tiles.shape, 1)

    def item(array: Any, row: Any, feature: Any, stride: int = 1, offset: int = 0) -> Any:
        index = builder.add(builder.mul(row, n_features), feature)
        index = builder.add(builder.mul(index, index.type(stride)), index.type(offset))
        return builder.gep(array.data, [index])

    sums = cgutils.alloca_once(builder, strip)
    for start in range(0, TILE, width):
        builder.store(strip(None), sums)
        with cgutils.for_range(builder, n_features) as loop:
            source = item(tiles, arguments[1], loop.index, TILE, start)
            rows = builder.load(builder.bitcast(source, strip.as_pointer()), align=item_bytes)
            value = builder.load(item(points, arguments[3], loop.index))
            values = builder.insert_element(strip(None), value, ir.IntType(32)(0))
            gaps = builder.fsub(rows, builder.shuffle_vector(values, values, first_lane))
            squares = builder.fmul(gaps, gaps, flags=_FUSED)
            builder.store(builder.fadd(builder.load(sums), squares, flags=_FUSED), sums)
        target = builder.gep(out.data, [n_features.type(start)])
        target = builder.bitcast(target, strip.as_pointer())
        builder.store(builder.load(sums), target, align=item_bytes)
    return context.get_dummy_value()


squared_distances: Any = intrinsic(_squared_distances)
