"""Makes calls in threads, in worker processes or on a Dask cluster, and yields their answers."""

import collections
import contextvars
import functools
import operator
import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from itertools import islice
from typing import Any, TypeVar, cast

import joblib

from .sending import NotSent, packed

Answer = TypeVar("Answer")

_POLLING_SECONDS = 0.02


def interruptibly(function: Callable[..., Answer], *arguments: object) -> Answer:
    """Call `function` in another thread, since compiled code would block Ctrl-C in the main one."""
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    answer: futures.Future[Answer] = futures.Future()

    def work() -> None:
        try:
            answer.set_result(function(*arguments))
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    while not answer.done():
        futures.wait([answer], timeout=_POLLING_SECONDS)  # on Windows, a long wait blocks Ctrl-C
    return answer.result()


def _as_in_sender(call: Callable[[], Answer], folder: str, variables: dict[str, str]) -> Answer:
    """Use the sender's folder and environment variables, since workers are reused between runs."""
    os.chdir(folder)
    thread_limits = joblib.parallel.ParallelBackendBase.MAX_NUM_THREADS_VARS  # joblib set these
    for name in os.environ.keys() - variables.keys() - set(thread_limits):
        del os.environ[name]
    os.environ.update(variables)
    return call()


class _Task:
    """A call that is packed only if joblib sends it to another process."""

    def __init__(self, call: Callable[[], object]) -> None:
        self.call = call

    def __reduce__(self) -> tuple[object, ...]:
        call = functools.partial(_as_in_sender, self.call, os.getcwd(), dict(os.environ))
        return _Task, (packed(call),)

    def __call__(self) -> object:
        return self.call()


def spread(
    calls: Iterable[Callable[[], Answer]], n_jobs: int | None, **options: object
) -> Generator[Answer, None, None]:
    """The answers in the order of the calls. The `options` are those of `joblib.Parallel`."""
    unanswered: collections.deque[Callable[[], Answer]] = collections.deque()

    def noted() -> Iterator[Callable[[], Answer]]:
        for call in calls:
            unanswered.append(call)
            yield call

    client = getattr(joblib.parallel.get_active_backend()[0], "client", None)
    if client is None or n_jobs == 1:
        parallel = joblib.Parallel(n_jobs, return_as="generator", **options)
        answers = parallel(joblib.delayed(_Task(call))() for call in noted())
    else:
        answers = _from_dask(client, map(packed, noted()))
    try:
        for answer in answers:
            call = unanswered.popleft()
            yield _made_here(call, answer) if isinstance(answer, NotSent) else cast(Answer, answer)
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on the calls that we drop
            answers.close()


def _made_here(call: Callable[[], Answer], refusal: NotSent) -> Answer:
    answer = call()  # if this raises, the warning would mislead
    message = "workers cannot be sent some of your code, so it runs in this process"
    warnings.warn(f"{message}: {refusal.reason}", stacklevel=2)
    return answer


def _from_dask(client: Any, calls: Iterator[Callable[[], object]]) -> Generator[object, None, None]:
    """Call Dask directly, since joblib waits for ever for a task that Dask has given up."""
    from distributed import Future, KilledWorker

    pending: collections.deque[Future] = collections.deque()
    try:
        while True:
            cores = joblib.effective_n_jobs(-1)  # it raises an error if no worker turns up in time
            room = max(2 * cores - sum(not future.done() for future in pending), 0)
            pending += (client.submit(operator.call, c, pure=False) for c in islice(calls, room))
            if not pending:
                return
            time.sleep(_POLLING_SECONDS)
            while pending and pending[0].done():
                yield pending.popleft().result()
    except KilledWorker as error:
        raise futures.BrokenExecutor(
            "Dask gave up on some games that keep killing their worker, as a crash or a lack of "
            "memory does. See the workers' logs"
        ) from error
    except Exception as error:
        if client.status == "running":
            raise
        raise futures.BrokenExecutor("the connection to the Dask scheduler was lost") from error
