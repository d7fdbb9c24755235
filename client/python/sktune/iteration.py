"""CG, BiCGStab and GMRES, each of which runs in the server from its first iteration to its last."""

from collections.abc import Callable
from typing import Any, Literal, Self, TypedDict

import numpy as np

from sktune._connection import Deadline
from sktune._remote import Session
from sktune.errors import Error
from sktune.general import GeneralMatrix
from sktune.handle import PlanSource, Trans, choose
from sktune.linear import LinearHandle, SolveInfo, decode_info
from sktune.v1 import sktune_pb2 as v1

Location = Literal["auto", "host", "device"]

_METHODS = {
    "cg": v1.ITERATIVE_METHOD_CG,
    "bicgstab": v1.ITERATIVE_METHOD_BICGSTAB,
    "gmres": v1.ITERATIVE_METHOD_GMRES,
}
_LOCATIONS = {"auto": v1.LOCATION_AUTO, "host": v1.LOCATION_HOST, "device": v1.LOCATION_DEVICE}


class IterationOptions(TypedDict, total=False):
    rtol: float | None
    """By default 1e-8, or 1e-5 in float32."""
    atol: float
    maxiter: int | None
    restart: int | None
    on_residual: Callable[[float], None] | None
    """Gets each iteration's |b - A x| / |b|, a little after the fact. Raise from it to cancel."""
    trans: Trans
    location: Location
    """Where the vectors stay."""
    out: np.ndarray | None
    timeout: float | None


class IterationInfo(int):
    """As a number it is SciPy's `info`: 0 if converged, -1 after a breakdown, else above 0."""

    converged: bool
    ending: str
    """One of "converged", "iteration_limit", "stagnation" and "breakdown"."""
    iterations: int
    relative_residual: float
    """|b - A x| / |b|, computed afresh from x."""
    shift: float
    """Of the preconditioner's diagonal, if its factorization needed one."""
    location: Location
    plan_source: PlanSource
    plan_id: str
    run_seconds: float

    @classmethod
    def of(cls, result: v1.IterationResult, run: SolveInfo) -> Self:
        ending = v1.Ending.Name(result.ending).removeprefix("ENDING_").lower()
        info = cls({"converged": 0, "breakdown": -1}.get(ending, max(result.iterations, 1)))
        info.converged, info.ending = ending == "converged", ending
        info.iterations, info.relative_residual = result.iterations, result.relative_residual
        info.shift = result.shift
        info.location = "device" if result.location == v1.LOCATION_DEVICE else "host"
        info.plan_source, info.plan_id = run.plan_source, run.plan_id
        info.run_seconds = run.run_seconds
        return info

    def __repr__(self) -> str:
        return f"IterationInfo({', '.join(f'{k}={v!r}' for k, v in vars(self).items())})"


def iterate(
    method: str,
    A: GeneralMatrix,
    b: Any,
    x0: Any,
    M: LinearHandle | None,
    *,
    rtol: float | None = None,
    atol: float = 0,
    maxiter: int | None = None,
    restart: int | None = None,
    on_residual: Callable[[float], None] | None = None,
    trans: Trans = "N",
    location: Location = "auto",
    out: np.ndarray | None = None,
    timeout: float | None = None,
) -> tuple[np.ndarray, IterationInfo]:
    iteration = v1.Iteration(
        method=_METHODS[method],
        relative_tolerance=rtol,
        absolute_tolerance=atol,
        max_iterations=maxiter,
        restart=restart,
        location=choose("location", location, _LOCATIONS),
        stream_residuals=on_residual is not None,
    )

    def pass_on(progress: v1.TaskProgress) -> None:
        assert on_residual is not None
        for residual in progress.residuals:
            on_residual(residual)

    cargo = A._cargo(b, trans, out, x0, None if on_residual is None else pass_on)
    deadline = Deadline(timeout)
    if cargo.x.shape[1:] == (0,):
        nothing = v1.IterationResult(ending=v1.ENDING_CONVERGED)
        return cargo.x, IterationInfo.of(nothing, decode_info(v1.SolveReply(), False))

    def run(preconditioner: Session | None) -> tuple[v1.SolveReply, bool]:
        iteration.preconditioner = preconditioner.handle if preconditioner else ""
        try:
            return A._run(cargo, trans, v1.SolveRequest(task={"iteration": iteration}), deadline)
        except Error as error:
            if error.reason == "UNKNOWN_PRECONDITIONER":
                error.reason = "UNKNOWN_HANDLE"  # Which has M sent again.
            raise

    reply, is_shared = run(None) if M is None else M._remote.with_session(deadline, run)
    return cargo.x, IterationInfo.of(reply.iteration, decode_info(reply, is_shared))
