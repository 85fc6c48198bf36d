"""The most that a formula can be, when each of its symbols lies in a range.

The upper ends of the ranges are not enough: `n * (20 - n)` is largest at 10.
"""

import heapq
import itertools
import math
from typing import Any

import sympy
from torch.utils._sympy.functions import Mod, PythonMod
from torch.utils._sympy.value_ranges import ValueRanges, bound_sympy

Box = dict[sympy.Symbol, tuple[int, int]]

# After this many bisections the search settles for the bound that it has, which is still safe.
_MAX_BISECTIONS = 2000


def maximum(formula: sympy.Expr, whole: Box) -> int | None:
    """Bisects the box with the highest interval bound, until a corner of it attains that bound."""
    newest_first = itertools.count(0, -1)
    queue = [(-_upper_bound(formula, whole), next(newest_first), whole)]
    for _ in range(_MAX_BISECTIONS):
        negated, _, box = queue[0]
        corners = ({s: (ends[end], ends[end]) for s, ends in box.items()} for end in (1, 0))
        if any(_upper_bound(formula, corner) >= -negated for corner in corners):
            break
        heapq.heappop(queue)
        wide = [symbol for symbol, (low, high) in box.items() if low < high]
        symbol = max(wide, key=lambda s: ((box[s][1] - box[s][0]) / (abs(box[s][0]) + 1), s.name))
        low, high = box[symbol]
        for half in (low, (low + high) // 2), ((low + high) // 2 + 1, high):
            part = box | {symbol: half}
            heapq.heappush(queue, (-_upper_bound(formula, part), next(newest_first), part))
    return int(-queue[0][0]) if math.isfinite(queue[0][0]) else None


def _upper_bound(formula: sympy.Expr, box: Box) -> float:
    fixed = {symbol: sympy.Integer(low) for symbol, (low, high) in box.items() if low == high}
    try:
        formula = formula.xreplace(fixed)
    except ZeroDivisionError:  # The program cannot run there.
        return -math.inf
    ranges: dict[sympy.Symbol, Any] = {symbol: ValueRanges(*ends) for symbol, ends in box.items()}
    # PyTorch 2.8 bounds the remainder of a negative number as C would, which is too low.
    remainders = {}
    for number, remainder in enumerate(formula.atoms(Mod, PythonMod)):
        divisor = remainder.args[1]
        most = _upper_bound(divisor, box)
        if not math.isfinite(most) or _upper_bound(-divisor, box) > 0:
            return math.inf
        remainders[remainder] = sympy.Symbol(f"remainder{number}", integer=True)
        ranges[remainders[remainder]] = ValueRanges(0, max(int(most) - 1, 0))
    upper = bound_sympy(formula.xreplace(remainders), ranges).upper
    return int(upper) if upper.is_Integer else math.inf
