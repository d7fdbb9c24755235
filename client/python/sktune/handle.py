"""What every matrix in a server can do."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

import numpy as np

from sktune._arrays import Matrix, as_values
from sktune._connection import Deadline
from sktune._remote import RemoteMatrix, Session
from sktune.errors import make_error
from sktune.v1 import sktune_pb2 as v1

Trans = Literal["N", "T", "H"]
Effort = Literal["quick", "normal", "patient"]
PlanSource = Literal["estimated", "tuned", "cached"]

MAX_COLUMNS = 4096  # Of one request.
PLAN_SOURCES: dict[int, PlanSource] = {
    v1.PLAN_SOURCE_ESTIMATED: "estimated",
    v1.PLAN_SOURCE_TUNED: "tuned",
    v1.PLAN_SOURCE_CACHED: "cached",
}
_EFFORTS = {"quick": v1.EFFORT_QUICK, "normal": v1.EFFORT_NORMAL, "patient": v1.EFFORT_PATIENT}


Choice = TypeVar("Choice")


def choose(option: str, word: str, choices: Mapping[str, Choice]) -> Choice:
    if word not in choices:
        raise make_error("BAD_OPTION", f"{option} is one of {list(choices)}, not {word!r}")
    return choices[word]


def encode_use(trans: Trans, rhs_count: int) -> v1.Use:
    if trans not in ("N", "T", "H"):
        raise make_error("BAD_OPTION", f"trans is 'N', 'T' or 'H', not {trans!r}")
    return v1.Use(transposed=trans != "N", rhs_count=rhs_count)


@dataclass(frozen=True)
class PlanReport:
    plan_source: PlanSource
    plan_id: str
    plan: str
    """For people to read: one segment a line."""
    key: v1.PlanKey
    """What the server looks up for this use."""
    record: v1.TuningRecord | None
    """What is stored under that key: the profile, the oracle and the race."""
    lu: v1.LuReport | None = None


def _decode(report: v1.PlanReport) -> PlanReport:
    record = report.record if report.HasField("record") else None
    lu = report.lu if report.HasField("lu") else None
    source = PLAN_SOURCES[report.status.source]
    return PlanReport(source, report.status.id, report.plan, report.key, record, lu)


class Handle:
    """Owns a matrix in the server until it is closed or collected. Thread-safe."""

    def __init__(self, remote: RemoteMatrix) -> None:
        self._remote = remote
        self._release = weakref.finalize(self, remote.close)
        self.fingerprint = remote.summary.fingerprint
        self.entries = remote.summary.entries
        self.levels = remote.summary.levels.count

    def close(self) -> None:
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def update_values(self, values: Any, *, timeout: float | None = None) -> None:
        """Takes a matrix, whose missing entries are zeros, or a 1-D array in the order of `A.data`.

        An update that fails changes nothing.
        """
        self._remote.update_values(self._as_update(values), Deadline(timeout))

    def tune(
        self,
        *,
        trans: Trans = "N",
        rhs_count: int = 1,
        effort: Effort = "normal",
        force: bool = False,
        progress: Callable[[str, float], None] | None = None,
        timeout: float | None = None,
    ) -> PlanReport:
        """Returns once a tuned plan is stored and in use. `progress` gets phase and fraction."""
        request = v1.TuneRequest(
            use=encode_use(trans, rhs_count), effort=choose("effort", effort, _EFFORTS), force=force
        )
        deadline = Deadline(timeout)

        def run(session: Session) -> PlanReport:
            request.handle = session.handle
            with session.route.open("Tune", request, (), deadline) as stream:
                while not (reply := stream.read(v1.TuneReply)).HasField("report"):
                    if progress:
                        progress(reply.progress.phase, reply.progress.fraction)
                return _decode(reply.report)

        return self._remote.with_session(deadline, run)

    def report(
        self, *, trans: Trans = "N", rhs_count: int = 1, timeout: float | None = None
    ) -> PlanReport:
        """The plan that such a solve would use now. Starts no tuning."""
        return self._get_plan(v1.GetPlanRequest(use=encode_use(trans, rhs_count)), timeout)

    @property
    def plan_source(self) -> PlanSource:
        """Where the plan for one right-hand side, not transposed, comes from."""
        return self._get_plan(v1.GetPlanRequest(omit_profile=True), None).plan_source

    def _as_update(self, values: Any) -> np.ndarray | Matrix:
        return as_values(values) if np.ndim(values) == 1 else Matrix.of(values)

    def _get_plan(self, request: v1.GetPlanRequest, timeout: float | None) -> PlanReport:
        deadline = Deadline(timeout)

        def ask(session: Session) -> PlanReport:
            request.handle = session.handle
            return _decode(session.route.ask("GetPlan", request, v1.PlanReport, deadline))

        return self._remote.with_session(deadline, ask)
