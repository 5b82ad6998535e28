"""moto's interpreter of the States Language, made to stop at each call and each wait.

It runs in threads of its own, but only inside `Interpreter.resume`, and hands all work back to the caller.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue
from threading import Event, Thread
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from moto.stepfunctions.parser.api import StateMachineType
from moto.stepfunctions.parser.asl.component.common.retry import retrier_decl
from moto.stepfunctions.parser.asl.component.state.exec import execute_state
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils
from moto.stepfunctions.parser.asl.component.state.exec.state_task.service import state_task_service_sns
from moto.stepfunctions.parser.asl.component.state.wait.wait_function.wait_function import WaitFunction
from moto.stepfunctions.parser.asl.eval import evaluation_details as details
from moto.stepfunctions.parser.asl.parse.asl_parser import AmazonStateLanguageParser
from moto.stepfunctions.parser.asl.utils import json_path
from moto.stepfunctions.parser.backend.execution_worker import SyncExecutionWorker

from .cloud import ACCOUNT, Json, role_arn

CALLER = "state-machine"

# moto logs every caught failure, with the whole state.
logging.getLogger("moto.stepfunctions").setLevel(logging.CRITICAL)
# It also builds a parser for each JSONPath, each time that it meets it.
vars(json_path)["parse"] = cache(vars(json_path)["parse"])


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class TaskCall:
    service: str
    method: str
    params: Json


@cache
def parse(definition: str) -> Any:
    """Raises if it is not a valid definition. The result holds no state of an execution."""
    return AmazonStateLanguageParser.parse(definition)[0]


class _Untimed(Event):
    """moto times a task by the real clock. One that we stopped would wake, and retry through another run."""

    def wait(self, timeout: float | None = None) -> bool:
        return super().wait()


class _Worker(SyncExecutionWorker):
    def _get_evaluation_entrypoint(self) -> Any:
        return parse(self._evaluation_details.state_machine_details.definition)


class Interpreter:
    def __init__(self, definition: str, machine: str, execution: str, given: Any, started: str) -> None:
        role, region = role_arn(CALLER), machine.split(":")[3]
        about = details.EvaluationDetails(
            details.AWSExecutionDetails(ACCOUNT, region, role),
            details.ExecutionDetails(execution, execution.rpartition(":")[2], role, given, started),
            details.StateMachineDetails(
                machine, machine.rpartition(":")[2], StateMachineType.STANDARD, definition
            ),
        )
        nobody: Any = SimpleNamespace(terminated=lambda: None)
        self._worker: Any = _Worker(about, nobody, None, {})
        self._thread = Thread(target=self._run, daemon=True)
        self._requests: SimpleQueue[Pause | TaskCall | Exception | None] = SimpleQueue()
        self._replies: SimpleQueue[Any] = SimpleQueue()

    @property
    def history(self) -> list[Json]:
        return self._worker.env.event_manager._history_event_list if self._worker.env else []

    def resume(self, reply: Any = None) -> Pause | TaskCall | None:
        """Answer the last request, and return the next. None is the end. An exception is raised in it."""
        with self._in_place_of_aws():
            if self._thread.ident is None:
                self._thread.start()
            else:
                self._replies.put(reply)
            request = self._requests.get()
        if isinstance(request, Exception):
            raise request
        return request

    def _run(self) -> None:
        try:
            self._worker.start()
        except Exception as error:
            self._requests.put(error)
        else:
            self._requests.put(None)

    def _ask(self, request: Pause | TaskCall) -> Any:
        self._requests.put(request)
        reply = self._replies.get()
        if isinstance(reply, Exception):
            raise reply
        return reply

    @contextmanager
    def _in_place_of_aws(self) -> Iterator[None]:
        def client(service: str, method: str) -> Callable[..., Any]:
            methods = {method: lambda **params: self._ask(TaskCall(service, method, params))}
            return lambda **_: SimpleNamespace(**methods)

        def pause(wait_seconds: float, **_: Any) -> None:
            self._ask(Pause(wait_seconds))

        with (
            patch.object(lambda_eval_utils, "boto_client_for", client("lambda", "invoke")),
            patch.object(state_task_service_sns, "boto_client_for", client("sns", "publish")),
            patch.object(execute_state, "threading", SimpleNamespace(Event=_Untimed)),
            patch.object(WaitFunction, "_wait_interval", staticmethod(pause)),
            patch.object(retrier_decl, "time", SimpleNamespace(sleep=pause)),
        ):
            yield
