"""Compiled code of the backward sweep.

A worker copies the children's values for a block of states into rows of its `work` array, one row
for each move, so that a step is vector arithmetic on rows. A second *channel* of values, if there
is one, is averaged under the adversary's choices: it carries a slope.

Workers share the rounds by drawing *tickets*, each a part of one round. Whoever finishes a round
fills its ghosts and opens the next, so one call can run many rounds.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from complexity.arrays import ROUNDOFF, Floats, Ints, Mask
from complexity.engine.graph import FIRST_ROUND, LAST_ROUND, LENGTH, ROOM, RUN, SHAPE, START, Layout
from complexity.engine.steps import Step
from complexity.jit import kernel, subkernel

# Rows of `work`. The learner's weights follow, then the children's values, channel by channel.
BEST, BEST_SLOPE, VALUE, SLOPE, WORST, PARTIAL, TOTAL, ZERO, WEIGHTS = range(9)
# Places in `Schedule.counters`, a cache line apart.
DRAWN, FINISHED, OPEN = 0, 8, 16
# Columns of `Schedule.ledger`, whose row 0 is the sweep's and row w + 1 is worker w's.
PEAK, ERROR = 0, 1

_PATIENCE = 200_000  # looks at a closed round, before leaving the core to whoever is finishing it
_FRESH = 400  # pivots after which a basis is rebuilt, to shed its rounding errors
_PIVOT = 1e-10

u = np.uint64


class Simplex(NamedTuple):
    """Bases of the adversary's linear program, one for each point.

    Maximise `p @ gains - s_0` over mixtures p and slacks s >= 0, with `sum(p) = 1` in row 0 and
    `s_d - s_0 = tilts[d - 1] @ p` in row d. The constraints are the same in every state, so a basis
    stays feasible, and the prices of rows 1 and up are the learner's weights. Columns number the
    outcomes and then the slacks.
    """

    basis: Ints  # [point, row]
    inverse: Floats  # [point, row, row]
    pivots: Ints  # [point]: since the basis was rebuilt; negative if it has yet to be
    mixture: Floats  # [point, row]: the adversary's probabilities, 0 on slacks
    floor: Floats  # [point]: the least that any decision's tilt comes to under that mixture
    gains: Floats  # [column]
    reduced: Floats  # [column]
    prices: Floats  # [row]
    direction: Floats  # [row]


class Worker(NamedTuple):
    index: int  # type: ignore[assignment]
    work: Floats  # [row, state in the block]
    best_bits: Ints  # row BEST, as integers
    pieces: Ints  # [piece, 2]: where the block's states came from, and how many
    simplex: Simplex
    terms: Ints  # rows of a linear combination
    factors: Floats


class Schedule(NamedTuple):
    tickets: Ints  # [round + 1]: round t has those from tickets[t + 1] up to tickets[t]
    counters: Ints
    ledger: Floats


def _counter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def _read(typing: Any, counters: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def _replace(typing: Any, counters: Any, at: Any, old: Any, new: Any) -> Any:
    """Atomically set a counter to `new` if it is `old`, and say whether it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter = _counter(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(counter, *arguments[2:], "seq_cst"), 1)

    return types.boolean(counters, types.int64, types.int64, types.int64), generate


@subkernel
def _add(counters: Ints, at: int, amount: int) -> int:
    old: int = _read(counters, at)
    while not _replace(counters, at, old, old + amount):
        old = _read(counters, at)
    return old + amount


@subkernel
def _rebuild(simplex: Simplex, tilts: Floats, point: int) -> None:
    """Start from outcome 0 alone, with a slack for each decision but the best against it."""
    basis, inverse, outcomes = simplex.basis[point], simplex.inverse[point], tilts.shape[1]
    best = 0
    for row in range(len(basis)):
        for column in range(len(basis)):
            inverse[row, column] = row == column
        basis[row] = outcomes + row if row else 0
        if row:
            inverse[row, 0] = tilts[row - 1, 0]
            best = row if inverse[row, 0] < (inverse[best, 0] if best else 0.0) else best
    if best:
        _find_direction(simplex, tilts, point, outcomes)
        _pivot(simplex, point, outcomes, best)
    simplex.pivots[point] = 0


@subkernel
def _find_direction(simplex: Simplex, tilts: Floats, point: int, column: int) -> None:
    inverse, outcomes = simplex.inverse[u(point)], tilts.shape[1]
    for row in range(len(inverse)):
        if column > outcomes:
            total = inverse[row, u(column - outcomes)]
        else:
            total = inverse[row, 0] if column < outcomes else 0.0
            for d in range(len(tilts)):
                total -= inverse[row, d + 1] * (tilts[d, u(column)] if column < outcomes else 1.0)
        simplex.direction[row] = total


@subkernel
def _pivot(simplex: Simplex, point: int, column: int, leaving: int) -> None:
    inverse, direction, out = simplex.inverse[u(point)], simplex.direction, u(leaving)
    scale = 1 / direction[out]
    for at in range(len(inverse)):
        inverse[out, at] *= scale
    for row in range(len(inverse)):
        if row != leaving and direction[row] != 0:
            for at in range(len(inverse)):
                inverse[row, at] -= direction[row] * inverse[out, at]
    simplex.basis[u(point), out] = column
    simplex.pivots[u(point)] += 1


@subkernel
def _find_mixture(simplex: Simplex, tilts: Floats, point: int) -> None:
    """Read off the adversary's mixture, repaired so that it is one whatever rounding did."""
    basis, mixture, total = simplex.basis[u(point)], simplex.mixture[u(point)], 0.0
    for row in range(len(basis)):
        mixture[row] = max(simplex.inverse[u(point), row, 0], 1e-300) if basis[row] < tilts.shape[1] else 0.0
        total += mixture[row]
    for row in range(len(basis)):
        mixture[row] = mixture[row] / total if mixture[row] > 1e-30 * total else 0.0
    floor = 0.0
    for d in range(len(tilts)):
        total = 0.0
        for row in range(len(basis)):
            if mixture[row] > 0:
                total += mixture[row] * tilts[d, u(basis[row])]
        floor = min(floor, total)
    simplex.floor[u(point)] = floor


@subkernel
def _best_reply(simplex: Simplex, tilts: Floats) -> float:
    """Fill `reduced` with what each outcome gains against the weights in `prices`; return the most."""
    reduced, outcomes, best = simplex.reduced, tilts.shape[1], -np.inf
    for y in range(outcomes):
        reduced[y] = simplex.gains[y]
    for d in range(len(tilts)):
        weight = simplex.prices[d + 1]
        for y in range(outcomes):
            reduced[y] += weight * tilts[d, y]
    for y in range(outcomes):
        best = reduced[y] if reduced[y] > best else best
    return best


@subkernel
def _optimise(simplex: Simplex, tilts: Floats, point: int, tolerance: float) -> float:
    """Pivot until no column gains more than the tolerance. Returns the last best reply."""
    basis, inverse, prices = simplex.basis[u(point)], simplex.inverse[u(point)], simplex.prices
    rows, outcomes, reduced, reply = len(basis), tilts.shape[1], simplex.reduced, 0.0
    for attempt in range(60 * rows + 2 * outcomes):
        for at in range(rows):
            total = 0.0
            for row in range(rows):
                total += simplex.gains[u(basis[row])] * inverse[row, at]
            prices[at] = total
        reply = best = _best_reply(simplex, tilts)
        reduced[u(outcomes)] = prices[0] - 1
        for d in range(1, rows):
            reduced[u(outcomes)] += prices[d]
            reduced[u(outcomes + d)] = prices[0] - prices[d]
            best = max(best, reduced[u(outcomes + d)])
        best = max(best, reduced[u(outcomes)])
        if not best > prices[0] + tolerance:
            break
        if attempt > 6 * rows:  # Bland's rule, which cannot cycle: the first column that gains
            best = np.nextafter(prices[0] + tolerance, np.inf)
        entering = 0
        while reduced[u(entering)] < best:
            entering += 1
        _find_direction(simplex, tilts, point, entering)
        leaving, step = -1, np.inf
        for row in range(rows):
            if simplex.direction[row] > _PIVOT:
                ratio = inverse[row, 0] / simplex.direction[row]
                if ratio < step - 1e-14 or (ratio < step + 1e-14 and basis[row] < basis[leaving]):
                    leaving, step = row, ratio
        if leaving < 0 or basis[leaving] == entering:
            break
        _pivot(simplex, point, entering, leaving)
        reply = np.inf
    return reply


@kernel
def solve_game(simplex: Simplex, tilts: Floats, point: int, tolerance: float) -> tuple[float, float]:
    """Bounds on the value of the game in `simplex.gains`, each what a strategy really secures.

    The adversary's is left in `mixture` and the learner's in `prices[1:]`.
    """
    basis, prices, lower, upper = simplex.basis[u(point)], simplex.prices, 0.0, 0.0
    simplex.gains[u(tilts.shape[1])] = -1.0
    rebuilt = False
    while not rebuilt:
        before = simplex.pivots[u(point)]
        rebuilt = not 0 <= before < _FRESH
        if rebuilt:
            _rebuild(simplex, tilts, point)
        upper = _optimise(simplex, tilts, point, tolerance / 4)
        if rebuilt or simplex.pivots[u(point)] != before:
            _find_mixture(simplex, tilts, point)
        lower, total, repaired = simplex.floor[u(point)], 0.0, False
        for row in range(len(basis)):
            lower += simplex.mixture[u(point), row] * simplex.gains[u(basis[row])]
            if row:
                repaired |= not prices[row] >= 0
                prices[row] = min(prices[row], 1.0) if prices[row] > 0 else 0.0
                total += prices[row]
        if repaired or total >= 1 or upper == np.inf:
            for row in range(1, len(basis)):
                prices[row] /= max(total, 1.0)
            upper = _best_reply(simplex, tilts)
        if upper - lower <= tolerance:
            break
        simplex.pivots[u(point)] = -1
    return lower, upper


@subkernel
def _combine(worker: Worker, count: int, terms: int, constant: float, target: int, keep_most: bool) -> None:
    """Row `target` becomes, or rises to, `constant + sum(factors[j] * work[terms[j]])`."""
    work, rows, factors = worker.work, worker.terms, worker.factors
    for pad in range(terms, terms + 4):
        rows[u(pad)], factors[u(pad)] = ZERO, 0.0
    at = 0
    while True:
        a, b, c, d, e = (
            work[rows[at]],
            work[rows[at + 1]],
            work[rows[at + 2]],
            work[rows[at + 3]],
            work[rows[at + 4]],
        )
        fa, fb, fc, fd, fe = factors[at], factors[at + 1], factors[at + 2], factors[at + 3], factors[at + 4]
        last = at + 5 >= terms
        goal = target if last else (TOTAL if rows[at] == PARTIAL else PARTIAL)
        out, base = work[u(goal)], constant if last else 0.0
        if last and keep_most and terms - at <= 3:
            for i in range(count):
                total = base + fa * a[i] + fb * b[i] + fc * c[i]
                out[i] = total if total > out[i] else out[i]
        elif last and keep_most:
            for i in range(count):
                total = base + fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i] + fe * e[i]
                out[i] = total if total > out[i] else out[i]
        else:
            for i in range(count):
                out[i] = base + fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i] + fe * e[i]
        if last:
            return
        at += 4
        rows[at], factors[at] = goal, 1.0


@subkernel
def _keep_better(work: Floats, count: int, channels: int) -> None:
    """Where row VALUE beats row BEST, it takes its place, and so does its slope."""
    best, value = work[BEST], work[VALUE]
    if channels > 1:
        best_slope, slope = work[BEST_SLOPE], work[SLOPE]
        for i in range(count):
            best_slope[i] = slope[i] if value[i] > best[i] else best_slope[i]
    for i in range(count):
        best[i] = value[i] if value[i] > best[i] else best[i]


@subkernel
def _best_mixture(step: Step, work: Floats, count: int, channels: int, moves: int) -> None:
    best, best_slope = work[BEST], work[BEST_SLOPE]
    for j in range(len(step.pairs)):
        first, second = WEIGHTS + step.pairs[j, 0], WEIGHTS + step.pairs[j, 1]
        a, b = work[u(first)], work[u(second)]
        p, q, constant = step.weights[j, 0], step.weights[j, 1], step.constants[j]
        if channels > 1:
            a_slope, b_slope = work[u(first + moves)], work[u(second + moves)]
            for i in range(count):
                slope = p * a_slope[i] + q * b_slope[i]
                best_slope[i] = slope if constant + p * a[i] + q * b[i] > best[i] else best_slope[i]
        for i in range(count):
            value = constant + p * a[i] + q * b[i]
            best[i] = value if value > best[i] else best[i]


@subkernel
def _weigh_basis(
    step: Step, worker: Worker, point: int, weights: Floats, first_row: int
) -> tuple[int, float]:
    """Set up the sum of the basic outcomes' rows under `weights`; also their rewards' sum."""
    basis, outcomes, terms, reward = worker.simplex.basis[u(point)], step.tilts.shape[1], 0, 0.0
    for row in range(len(basis)):
        if basis[row] < outcomes and weights[row] != 0:
            worker.terms[u(terms)], worker.factors[u(terms)] = first_row + basis[row], weights[row]
            reward += weights[row] * step.rewards[u(point * outcomes + basis[row])]
            terms += 1
    if not terms:
        worker.terms[0], worker.factors[0], terms = ZERO, 0.0, 1
    return terms, reward


@subkernel
def _try_basis(step: Step, worker: Worker, point: int, count: int, channels: int, steepest: float) -> None:
    """Fill row VALUE with what the present basis secures, and WORST with a bound from its prices."""
    simplex, work, tilts = worker.simplex, worker.work, step.tilts
    free, outcomes = tilts.shape
    basis, first_row = simplex.basis[u(point)], WEIGHTS + free + point * outcomes
    for job in range(channels + free):
        if job < channels:
            rows_at = first_row + job * len(step.rewards)
            terms, constant = _weigh_basis(step, worker, point, simplex.mixture[u(point)], rows_at)
            constant, target = (0.0, SLOPE) if job else (constant + simplex.floor[u(point)], VALUE)
        else:
            slack = 0.0
            for row in range(len(basis)):
                simplex.direction[row] = simplex.inverse[u(point), row, u(job - channels + 1)]
                slack += simplex.direction[row] if basis[row] == outcomes else 0.0
            terms, constant = _weigh_basis(step, worker, point, simplex.direction, first_row)
            constant, target = constant - slack, WEIGHTS + job - channels
        _combine(worker, count, terms, constant, target, False)
    worst, total = work[WORST], work[TOTAL]
    for i in range(count):
        worst[i] = -np.inf
    for y in range(outcomes):
        worker.terms[0], worker.factors[0], terms = first_row + y, 1.0, 1
        for d in range(free):
            if tilts[d, y] != 0:
                worker.terms[u(terms)], worker.factors[u(terms)] = WEIGHTS + d, tilts[d, y]
                terms += 1
        _combine(worker, count, terms, step.rewards[u(point * outcomes + y)], WORST, True)
    # Prices outside the simplex are within twice their overshoot of weights inside it.
    for i in range(count):
        total[i] = -1.0
    for d in range(free):
        weight = work[WEIGHTS + d]
        for i in range(count):
            total[i] += weight[i]
            worst[i] -= 3 * steepest * (0.0 if weight[i] > 0 else weight[i])
    for i in range(count):
        worst[i] += 3 * steepest * (0.0 if total[i] < 0 else total[i])


@subkernel
def _matrix_games(step: Step, worker: Worker, count: int, channels: int, tolerance: float) -> float:
    """Test one basis on the whole block and pivot only on the misses. Returns the widest gap."""
    simplex, work, tilts = worker.simplex, worker.work, step.tilts
    outcomes, moves, widest = tilts.shape[1], len(step.rewards), tolerance
    for point in range(len(simplex.basis)):
        first_row, basis = WEIGHTS + len(tilts) + point * outcomes, simplex.basis[point]
        _try_basis(step, worker, point, count, channels, step.steepest)
        for i in range(count):
            if work[WORST, i] - work[VALUE, i] <= tolerance:
                continue
            origin = work[u(first_row), i]  # the game is solved near 0, where floats are dense
            for y in range(outcomes):
                simplex.gains[y] = work[u(first_row + y), i] - origin + step.rewards[u(point * outcomes + y)]
            lower, upper = solve_game(simplex, tilts, point, tolerance)
            work[VALUE, i] = origin + lower
            widest = max(widest, upper - lower) if upper - lower < np.inf else np.inf
            if channels > 1:
                work[SLOPE, i] = 0.0
                for row in range(len(basis)):
                    if basis[row] < outcomes:
                        work[SLOPE, i] += (
                            simplex.mixture[point, row] * work[first_row + moves + basis[row], i]
                        )
        _keep_better(work, count, channels)
    return widest


@subkernel
def _gather(
    layout: Layout, segment: Ints, skip: int, count: int, later: Floats, rows: Floats, at: int
) -> None:
    """Copy the children's values for `count` states of a segment into `rows[:, at:]`."""
    if segment[RUN]:
        children = layout.children[u(segment[SHAPE])]
        for move in range(len(children)):
            row, first = rows[move], u(children[move]) + u(skip)
            for i in range(count):
                row[u(at + i)] = later[first + u(i)]
    else:
        for i in range(count):
            children = layout.children[u(segment[SHAPE] + skip + i)]
            for move in range(len(children)):
                rows[move, u(at + i)] = later[children[move]]


@subkernel
def _finish_block(
    step: Step, worker: Worker, ledger: Floats, stops: Floats, now: Floats, count: int, pieces: int
) -> None:
    """Take the step on a gathered block, let the adversary stop instead if it may, and store it."""
    work, channels, account = worker.work, len(now), ledger[worker.index + 1]
    best = work[BEST]
    for i in range(count):
        best[i] = -np.inf
    if len(step.pairs):
        _best_mixture(step, work, count, channels, (len(work) - WEIGHTS) // channels)
    else:
        tolerance = step.tolerance * ROUNDOFF * (ledger[0, PEAK] + 4 * step.reach)
        account[ERROR] = max(account[ERROR], _matrix_games(step, worker, count, channels, tolerance))
    if stops.shape[1]:
        for channel in range(channels):
            at = 0
            for piece in range(pieces):
                for i in range(worker.pieces[piece, 1]):
                    work[VALUE + channel, u(at + i)] = stops[channel, u(worker.pieces[piece, 0] + i)]
                at += worker.pieces[piece, 1]
        _keep_better(work, count, channels)
    for channel in range(channels):
        at, source, target = 0, work[BEST + channel], now[channel]
        for piece in range(pieces):
            start, length = worker.pieces[piece, 0], worker.pieces[piece, 1]
            for i in range(length):
                target[u(start + i)] = source[u(at + i)]
            at += length
    peak = 0
    for i in range(count):  # sizes order as their bits do, and a maximum of integers vectorises
        peak = max(peak, worker.best_bits[i] & 0x7FFFFFFFFFFFFFFF)
    worker.best_bits[0] = peak
    account[PEAK] = max(account[PEAK], best[0]) if best[0] < np.inf else np.inf


@subkernel
def _segment_length(layout: Layout, segment: Ints, t: int) -> int:
    if not segment[FIRST_ROUND] <= t <= segment[LAST_ROUND]:
        return 0
    if layout.period > 1 and (t - segment[FIRST_ROUND]) % layout.period:
        return 0
    length: int = min(segment[LENGTH], layout.rise * t + segment[ROOM])
    return length


@kernel
def fill_ghosts(layout: Layout, t: int, now: Floats, shift: float) -> None:
    """Give each ghost of round t its target's value, plus `shift` for each unit of its cut."""
    for channel in range(len(now)):
        values = now[channel]
        for ghost in range(layout.ghost_spans[t], layout.ghost_spans[t + 1]):
            start, target, count = layout.ghosts[u(ghost)]
            offset = 0.0 if channel else shift * layout.cuts[u(ghost)]
            for i in range(count):
                values[u(start + i)] = values[u(target + i)] + offset


@kernel
def work_tickets(
    layout: Layout,
    step: Step,
    worker: Worker,
    schedule: Schedule,
    values: Floats,
    stops: Floats,
    shift: float,
    t: int,
    end: int,
) -> bool:
    """Work on tickets up to `end`, from round t down. False if it gave up waiting for another worker.

    `values[t % 2]` is layer t, as [channel, state]. `stops` is empty, or what stopping pays.
    """
    tickets, counters, ledger = schedule
    moves, width, waited = layout.children.shape[1], len(worker.pieces), 0
    while True:
        ticket = _read(counters, DRAWN)
        if ticket >= end:
            return True
        if ticket >= _read(counters, OPEN):
            waited += 1
            if waited > _PATIENCE:
                return False
            continue
        if not _replace(counters, DRAWN, ticket, ticket + 1):
            continue
        waited = 0
        while ticket >= tickets[t]:
            t -= 1
        now, later = values[t % 2], values[1 - t % 2]
        part, parts = ticket - tickets[t + 1], tickets[t] - tickets[t + 1]
        first, span = layout.spans[t, 0], layout.spans[t, 1] - layout.spans[t, 0]
        index, last = first + span * part // parts, first + span * (part + 1) // parts
        skip = 0
        while index < last:
            count = pieces = 0
            while index < last and count < width:
                segment = layout.segments[u(index)]
                length = _segment_length(layout, segment, t)
                taken = min(length - skip, width - count)
                if taken:
                    for channel in range(len(now)):
                        rows = worker.work[WEIGHTS + len(step.tilts) + channel * moves :]
                        _gather(layout, segment, skip, taken, later[channel], rows, count)
                    worker.pieces[u(pieces), 0], worker.pieces[u(pieces), 1] = segment[START] + skip, taken
                    count, pieces, skip = count + taken, pieces + 1, skip + taken
                if skip == length:
                    index, skip = index + 1, 0
            if count:
                _finish_block(step, worker, ledger, stops, now, count, pieces)
        if _add(counters, FINISHED, 1) == tickets[t]:
            fill_ghosts(layout, t, now, shift)
            peak = gap = 0.0
            for account in ledger[1:]:
                peak, gap = max(peak, account[PEAK]), max(gap, account[ERROR])
                account[PEAK] = account[ERROR] = 0.0
            # One more rounding for the ghosts, and several of the small numbers that a round adds.
            largest = max(ledger[0, PEAK], peak) + 16 * step.reach
            ledger[0, ERROR] += gap + (step.roundings + 1) * ROUNDOFF * largest
            ledger[0, PEAK] = peak
            _add(counters, OPEN, tickets[t - 1] - tickets[t] if t else 0)


@kernel
def reach_forward(layout: Layout, t: int, now: Mask, later: Mask) -> None:
    """Mark in `later` the states that those marked in `now`, after round t, lead to."""
    for segment in layout.segments[layout.spans[t, 0] : layout.spans[t, 1]]:
        for i in range(_segment_length(layout, segment, t)):
            if now[segment[START] + i]:
                shape, level = (segment[SHAPE], i) if segment[RUN] else (segment[SHAPE] + i, 0)
                for child in layout.children[shape]:
                    later[child + level] = True
    for ghost in range(layout.ghost_spans[t + 1], layout.ghost_spans[t + 2]):
        start, target, count = layout.ghosts[ghost]
        for i in range(count):
            later[target + i] |= later[start + i]
            later[start + i] = False
