"""The process that holds the models and runs the app's jobs."""

import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import IO, Any

from pydantic import ConfigDict, validate_call

from ..context import Context, Listener, Progress
from ..errors import USERS_ERRORS, Stopped, explain
from ..models.pool import ModelPool
from ..store.workspace import Workspace
from .messages import Job, Stop, Update


class Worker:
    def __init__(self, workspace: Workspace, outbox: IO[bytes]) -> None:
        self.workspace = workspace
        self.models = ModelPool()
        self.outbox = outbox
        self.inbox: queue.SimpleQueue[Job | Stop] = queue.SimpleQueue()
        self.waiting: list[Job] = []
        self.stopping: set[str] = set()

    def serve(self) -> None:
        while True:
            self.collect(block=not self.waiting)
            if self.waiting:
                self.run(max(self.waiting, key=lambda job: job.live))

    def collect(self, block: bool = False) -> None:
        while block or not self.inbox.empty():
            message, block = self.inbox.get(), False
            if isinstance(message, Job):
                self.waiting.append(message)
            elif any(job.id == message.job_id for job in self.waiting):
                self.waiting = [job for job in self.waiting if job.id != message.job_id]
                self.send(message.job_id, state="stopped")
            else:
                self.stopping.add(message.job_id)

    def run(self, job: Job) -> None:
        self.waiting.remove(job)
        self.stopping.discard(job.id)
        self.send(job.id, state="running")
        try:
            module, _, name = job.task.partition(".")
            task = getattr(importlib.import_module(f".{module}", __package__), name)
            checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(task)
            context = Context(self.workspace, self.models, JobListener(self, job))
            result = checked(context, **job.arguments)
            if not job.live:
                self.workspace.rows("DELETE FROM jobs WHERE id = ?", [job.id])
            self.send(job.id, result=result, state="done")
        except Stopped:
            self.send(job.id, state="stopped")
        except USERS_ERRORS as error:
            self.send(job.id, error=explain(error), state="failed")
        except Exception as error:  # One job's fault must not end the others.
            traceback.print_exc()
            self.send(job.id, error=f"{type(error).__name__}: {error}", state="failed")

    def send(self, job_id: str, **changes: Any) -> None:
        self.outbox.write(pickle.dumps(Update(job_id, changes)))
        self.outbox.flush()

    def listen(self) -> None:
        try:
            while True:
                self.inbox.put(pickle.load(sys.stdin.buffer))
        finally:
            # The app has gone. Whatever was finished is in the store.
            os._exit(0)


class JobListener(Listener):
    def __init__(self, worker: Worker, job: Job) -> None:
        self.worker = worker
        self.job = job

    def progress(self, progress: Progress) -> None:
        self.worker.send(self.job.id, progress=progress)

    def partial(self, result: Any) -> None:
        self.worker.send(self.job.id, result=result)

    def pause(self) -> None:
        self.worker.collect()
        while not self.job.live and (live := [job for job in self.worker.waiting if job.live]):
            with self.worker.models.one_at_a_time(False):
                self.worker.run(live[0])
        if self.job.id in self.worker.stopping:
            raise Stopped


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Standard output becomes the pipe to the app; anything that a library prints goes to the log.
    outbox = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    worker = Worker(Workspace(sys.argv[1]), outbox)
    threading.Thread(target=worker.listen, daemon=True).start()
    worker.serve()


if __name__ == "__main__":
    main()
