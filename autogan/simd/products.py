"""The two matrix products of a layer, on batches stored as a vector of `LANES` rows per feature.

At a search's sizes BLAS spends much of its time repacking its arguments. This layout is already
packed, so a product is only a loop over tiles that fit in registers. Each sums over links, rows of
three integers that join stretches of memory, so a convolution is a dense layer with more links.
Matrices are flat offsets into one float32 array.

Some processors multiply pairs of bfloat16 values twice as fast, still summing in float32. For that,
`pack` first writes both factors as pairs to a mirror of the memory, a fixed `shift` further on.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from autogan.simd.jit import Kernel, kernel
from autogan.simd.vector import (
    LANES,
    Floats,
    broadcast,
    load,
    load_from,
    multiply_add,
    paired,
    shuffle,
    store,
    store_to,
)

# The features that Numba compiles for, which also key its cache.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
_AVX512, HAS_BFLOAT16 = "+avx512f" in _FEATURES, "+avx512bf16" in _FEATURES
_REGISTER = ir.VectorType(ir.FloatType(), 16 if _AVX512 else 8)
_TALL, _SHORT = (8, 4) if _AVX512 else (6, 2)
_TALL_LANES = 2 * _REGISTER.count  # At a time, so that the sums leave registers for the factors.
_OUTER_ROWS, _OUTER_COLUMNS = (4, 4) if _AVX512 else (2, 4)
_OUTER_DEPTH = 16  # Vectors per cell in a tile, before its lanes are summed.
_PANEL = 128  # Vectors that stay in the first-level cache.


def _tile(emit: Callable[..., None]) -> Kernel:
    """Make `f(memory, links, integers)` from an emitter of `at`, `link` and those integers."""

    @intrinsic
    def function(typing: Any, memory: Any, links: Any, integers: Any) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
            data = context.make_array(memory)(context, builder, args[0]).data
            table = context.make_array(links)(context, builder, args[1]).data

            def link(index: ir.Value) -> list[ir.Value]:
                row = builder.gep(table, [builder.mul(index, cgutils.intp_t(3))])
                return [builder.load(builder.gep(row, [cgutils.intp_t(i)])) for i in range(3)]

            def at(*terms: Any) -> ir.Value:
                """The address at a sum of terms, each an index or a pair to multiply."""
                address = data
                for term in terms:
                    a, b = term if isinstance(term, tuple) else (term, 1)
                    a, b = (cgutils.intp_t(x) if isinstance(x, int) else x for x in (a, b))
                    address = builder.gep(address, [builder.mul(a, b)])
                return address

            emit(builder, at, link, *cgutils.unpack_tuple(builder, args[2]))

        return types.void(memory, links, integers), lower

    return function


def _add_pairs(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    """Emit c plus the two products of the pairs in each lane."""
    if a.type.count > _REGISTER.count:
        halves = (range(start, start + LANES // 2) for start in (0, LANES // 2))
        parts = [
            _add_pairs(builder, *(shuffle(builder, x, x, h) for x in (a, b, c))) for h in halves
        ]
        return shuffle(builder, parts[0], parts[1], range(LANES))
    pairs = ir.VectorType(ir.IntType(32), _REGISTER.count)
    signature = ir.FunctionType(_REGISTER, [_REGISTER, pairs, pairs])
    name = "llvm.x86.avx512bf16.dpbf16ps.512"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, [c, builder.bitcast(a, pairs), builder.bitcast(b, pairs)])


def _product_tile(rows: int, lanes: int) -> Kernel:
    kind = ir.VectorType(ir.FloatType(), lanes)

    def emit(builder: ir.IRBuilder, at: Kernel, link: Kernel, *integers: ir.Value) -> None:
        lane, out, matrix, row_step, column_step, base, first, packed, last, shift = integers
        sums = [cgutils.alloca_once_value(builder, kind(0.0)) for _ in range(rows)]
        zero, one, two = map(cgutils.intp_t, range(3))

        def add(index: ir.Value, offset: Any, operation: Kernel) -> None:
            x = load_from(builder, at(offset, base, source, (index, LANES), lane), kind)
            for row, total in enumerate(sums):
                address = at(offset, matrix, (row, row_step), column, (index, column_step))
                weight = broadcast(builder, builder.load(address), lanes)
                builder.store(operation(builder, weight, x, builder.load(total)), total)

        def add_singly(start: ir.Value) -> None:
            with cgutils.for_range_slice(builder, start, depth, one) as (index, _):
                add(index, 0, multiply_add)

        if HAS_BFLOAT16:
            with cgutils.for_range(builder, packed, first) as links:
                column, source, depth = link(links.index)
                even = builder.and_(depth, builder.neg(two))
                with cgutils.for_range_slice(builder, zero, even, two) as (index, _):
                    add(index, shift, _add_pairs)
                add_singly(even)
        with cgutils.for_range(builder, last, packed) as links:
            column, source, depth = link(links.index)
            add_singly(zero)
        for row, total in enumerate(sums):
            store_to(builder, at(out, row * LANES, lane), builder.load(total))

    return _tile(emit)


def _lane_sums(builder: ir.IRBuilder, vectors: list[ir.Value]) -> ir.Value:
    """One vector of each vector's sum. Folding pairs together shares the shuffles."""

    def fold(a: ir.Value, b: ir.Value, lanes: int) -> ir.Value:
        even, odd = (shuffle(builder, a, b, range(start, lanes, 2)) for start in (0, 1))
        return builder.fadd(even, odd)

    count = len(vectors)
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [fold(a, b, 2 * a.type.count) for a, b in pairs]
    sums = vectors[0]
    while sums.type.count > count:
        sums = fold(sums, sums, sums.type.count)
    return sums


def _outer_tile(rows: int, columns: int) -> Kernel:
    def emit(builder: ir.IRBuilder, at: Kernel, link: Kernel, *integers: ir.Value) -> None:
        out, width, first_row, first_column, first, last, blocks, stride, shift = integers
        cells = [(row, column) for row in range(rows) for column in range(columns)]
        sums = [cgutils.alloca_once_value(builder, _REGISTER(0.0)) for _ in cells]

        def add(lanes: int, operation: Kernel) -> None:
            with cgutils.for_range(builder, last, first) as links:
                left, right, _ = link(links.index)
                with cgutils.for_range(builder, blocks) as loop:
                    for lane in range(0, lanes, _REGISTER.count):
                        for (row, column), total in zip(cells, sums, strict=True):
                            block = (shift, (loop.index, stride))
                            a = at(*block, left, (first_row, LANES), row * LANES + lane)
                            b = at(*block, right, (first_column, LANES), column * LANES + lane)
                            x, y = (load_from(builder, address, _REGISTER) for address in (a, b))
                            builder.store(operation(builder, x, y, builder.load(total)), total)

        if HAS_BFLOAT16:
            with builder.if_else(cgutils.is_not_null(builder, shift)) as (in_pairs, singly):
                with in_pairs:
                    add(LANES // 2, _add_pairs)
                with singly:
                    add(LANES, multiply_add)
        else:
            add(LANES, multiply_add)
        totals = _lane_sums(builder, [builder.load(total) for total in sums])
        for row in range(rows):
            part = shuffle(builder, totals, totals, range(row * columns, (row + 1) * columns))
            address = at(out, (row, width))
            store_to(builder, address, builder.fadd(load_from(builder, address, part.type), part))

    return _tile(emit)


_tall_product = _product_tile(_TALL, _TALL_LANES)
_short_product, _row_product = (_product_tile(rows, LANES) for rows in (_SHORT, 1))
_outer_block, _outer_column = (_outer_tile(_OUTER_ROWS, n) for n in (_OUTER_COLUMNS, 1))
_outer_row, _outer_cell = (_outer_tile(1, n) for n in (_OUTER_COLUMNS, 1))


@kernel
def pack(memory: Floats, start: int, size: int, apart: int, shift: int) -> None:
    """Mirror each value of a stretch, paired with the one that far `apart`."""
    for at in range(start, start + size, LANES):
        store(memory, at + shift, paired(load(memory, at), load(memory, at + apart)))


@kernel
def multiply(
    memory: Floats,
    table: NDArray[Any],
    out: int,
    rows: range,
    matrix: int,
    steps: tuple[int, int],
    links: tuple[int, int, int, int],
    shift: int,
) -> None:
    """out = Σ part of the matrix @ part of a block. Swapping `steps` transposes the matrix.

    `links` is the block's address and a range of the table, as (first, first not packed, last).
    The table's rows are (offset in the matrix, offset in the block, depth). Pairs run along depth.
    """
    row = rows.start
    while row < rows.stop:
        tile = (out + row * LANES, matrix + row * steps[0], *steps, *links, shift)
        if rows.stop - row >= _TALL:
            for lane in range(0, LANES, _TALL_LANES):
                _tall_product(memory, table, (lane, *tile))
            row += _TALL
        elif rows.stop - row >= _SHORT:
            _short_product(memory, table, (0, *tile))
            row += _SHORT
        else:
            _row_product(memory, table, (0, *tile))
            row += 1


@kernel
def add_outer(
    memory: Floats,
    table: NDArray[Any],
    out: tuple[int, range, int],
    links: tuple[int, int],
    blocks: int,
    stride: int,
    shift: int,
) -> None:
    """out += Σ left @ right.T, over all blocks and a range of the table.

    `out` is (address, rows, row step). The table's rows are (left, right, columns). With a
    `shift`, both sides are packed, each vector's halves together.
    """
    address, rows, width = out
    chunk = max(1, _OUTER_DEPTH // blocks)
    for first in range(links[0], links[1], chunk):
        last, columns = min(first + chunk, links[1]), table[first, 2]
        # Panels of `right` stay in the cache while `left` streams past.
        panel = max(1, _PANEL // ((last - first) * blocks * _OUTER_COLUMNS)) * _OUTER_COLUMNS
        for start in range(0, columns, panel):
            end, row = min(start + panel, columns), rows.start
            while row < rows.stop:
                tall, column = rows.stop - row >= _OUTER_ROWS, start
                while column < end:
                    wide = end - column >= _OUTER_COLUMNS
                    cell = address + row * width + column
                    tile = (cell, width, row, column, first, last, blocks, stride, shift)
                    if tall and wide:
                        _outer_block(memory, table, tile)
                    elif tall:
                        _outer_column(memory, table, tile)
                    elif wide:
                        _outer_row(memory, table, tile)
                    else:
                        _outer_cell(memory, table, tile)
                    column += _OUTER_COLUMNS if wide else 1
                row += _OUTER_ROWS if tall else 1
