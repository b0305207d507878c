"""Functions and plugins for the Dask cluster tests, in a module that the workers can import."""

import os
import signal

from distributed import WorkerPlugin
from scipy import sparse

from fuzzytext._arrays.matrices import CsrMatrix
from fuzzytext.dask.points import Block
from support.samples import make_topic_texts

PARTITION_SIZE = 500


def read_partition(index):
    return make_topic_texts(PARTITION_SIZE, seed=index, purity=0.6)[0]


def count_documents(value):
    """Return the number of texts and sparse rows in a task's result."""
    if isinstance(value, str):
        return int(" " in value)
    if isinstance(value, Block):
        return value.points.n_rows
    if isinstance(value, CsrMatrix):
        return value.n_rows
    if sparse.issparse(value):
        return value.shape[0]
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(count_documents, value)) if isinstance(value, list | tuple) else 0


class TaskRecorder(WorkerPlugin):
    """Records how many partitions a worker reads, and the largest input of any of its tasks."""

    name = "recorder"

    def setup(self, worker):
        self.worker, self.read_count, self.max_document_count = worker, 0, 0

    def transition(self, key, start, finish, **details):
        if finish == "executing":
            inputs = self.worker.state.tasks[key].dependencies
            document_count = count_documents([self.worker.data[task.key] for task in inputs])
            self.max_document_count = max(self.max_document_count, document_count)
            self.read_count += str(key).startswith("read")


def get_recorded_counts(dask_worker):
    recorder = dask_worker.plugins["recorder"]
    return recorder.read_count, recorder.max_document_count


class WorkerKiller(WorkerPlugin):
    """Kills the first worker to start `task_number` tasks whose keys begin with `key_prefix`.

    The process id of that worker is written to `pid_path`.
    """

    name = "killer"

    def __init__(self, key_prefix, task_number, pid_path):
        self.key_prefix, self.remaining_count, self.pid_path = key_prefix, task_number, pid_path

    def transition(self, key, start, finish, **details):
        if finish != "executing" or not str(key).startswith(self.key_prefix):
            return
        self.remaining_count -= 1
        if self.remaining_count == 0:
            try:
                with self.pid_path.open("x") as file:
                    file.write(str(os.getpid()))
            except FileExistsError:
                return
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
