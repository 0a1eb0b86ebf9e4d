"""Runs the sweep's kernels on several threads, returning to Python often enough for Ctrl-C."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from complexity.arrays import Floats
from complexity.engine import sweep_kernels as kernels
from complexity.engine.budget import Budget
from complexity.engine.graph import StateGraph
from complexity.engine.steps import Step
from complexity.engine.sweep_kernels import DRAWN, ERROR, FINISHED, OPEN, PEAK, Schedule, Simplex, Worker

_TICKET = 24_000  # children read for one ticket
_SLICE = 0.03  # seconds between returns to Python
_BLOCK = 4096  # values gathered at once, so that they stay in the first cache


def new_simplex(step: Step) -> Simplex:
    """A solved basis for each point of a matrix game."""
    rows, outcomes = len(step.tilts) + 1, step.tilts.shape[1]
    points = len(step.rewards) // max(outcomes, 1)
    simplex = Simplex(
        basis=np.zeros((points, rows), np.int64),
        inverse=np.zeros((points, rows, rows)),
        pivots=_padded(points, np.int64) - 1,
        mixture=np.zeros((points, rows)),
        floor=_padded(points, np.float64),
        gains=_padded(outcomes + rows, np.float64),
        reduced=_padded(outcomes + rows, np.float64),
        prices=_padded(rows, np.float64),
        direction=_padded(rows, np.float64),
    )
    for point in range(points):
        kernels.solve_game(simplex, step.tilts, point, 1e-12)
    return simplex


def _padded(size: int, dtype: type) -> Any:
    """Zeros that start on a cache line and share none with another thread's array."""
    buffer = np.zeros(size + 24, dtype)
    start = 8 + -buffer.ctypes.data % 64 // 8
    return buffer[start : start + size]


def _new_worker(index: int, step: Step, moves: int, channels: int) -> Worker:
    width = min(max(_BLOCK // moves // 32, 2), 16) * 32 if moves <= 4096 else 8
    rows, stride = kernels.WEIGHTS + len(step.tilts) + channels * moves, width + 8
    work = _padded(rows * stride, np.float64).reshape(rows, stride)
    terms = len(step.tilts) + 8
    return Worker(
        index,
        work,
        work[kernels.BEST].view(np.int64),
        np.zeros((width, 2), np.int64),
        new_simplex(step),
        _padded(terms, np.int64),
        _padded(terms, np.float64),
    )


class Crew(AbstractContextManager["Crew"]):
    """Workers that take `values` back from one round to an earlier one, and account for the error."""

    def __init__(self, graph: StateGraph, step: Step, shift: float, channels: int, budget: Budget) -> None:
        self._layout, self._step, self._shift, self._budget = graph.layout, step, shift, budget
        moves = self._layout.children.shape[1]
        spans = np.diff(self._layout.spans, axis=1)[:-1, 0]
        parts = np.clip(graph.layer_sizes[:-1] * moves // _TICKET, 1, np.maximum(spans, 1))
        tickets = np.append(parts[::-1].cumsum()[::-1], 0)
        worthwhile = parts[parts > 1].sum() > 40
        threads = min(budget.threads, int(parts.max())) if worthwhile else 1
        self._workers = [_new_worker(index, step, moves, channels) for index in range(threads)]
        self._schedule = Schedule(tickets, _padded(24, np.int64), np.zeros((threads + 1, 16)))
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))
        self._batch = 16
        self.values = np.zeros((2, channels, graph.size))

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown()

    @property
    def error(self) -> float:
        """How far the rounds so far may have moved the values from the exact ones."""
        return float(self._schedule.ledger[0, ERROR])

    def start(self, t: int) -> None:
        """Take the live states in `values[t % 2]` as layer t."""
        tickets, counters, ledger = self._schedule
        kernels.fill_ghosts(self._layout, t, self.values[t % 2], self._shift)
        ledger[0, PEAK] = np.abs(self.values[t % 2, 0]).max()
        counters[DRAWN] = counters[FINISHED] = tickets[t]
        counters[OPEN] = tickets[t - 1]

    def run(self, start: int, stop: int, stops: Floats, stage: str) -> None:
        """Go from layer `start` to layer `stop`."""
        tickets, counters, _ = self._schedule
        while counters[DRAWN] < tickets[stop]:
            began, drawn = time.perf_counter(), int(counters[DRAWN])
            self._budget.report(stage, drawn / tickets[0])
            end = min(drawn + self._batch, int(tickets[stop]))
            helpers = self._workers[1:] if end - drawn > 4 else []
            jobs = [self._pool.submit(self._work, worker, stops, start - 1, end) for worker in helpers]
            self._work(self._workers[0], stops, start - 1, end)
            for job in jobs:
                job.result()
            if end - drawn == self._batch:
                pace = _SLICE / (time.perf_counter() - began)
                self._batch = max(int(self._batch * min(pace, 4)), 8)

    def _work(self, worker: Worker, stops: Floats, t: int, end: int) -> None:
        arguments = self._layout, self._step, worker, self._schedule, self.values, stops, self._shift, t, end
        while not kernels.work_tickets(*arguments):
            time.sleep(0)
