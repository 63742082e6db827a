"""Running a build's tasks on all cores or on a cluster, and remembering their results."""

import hashlib
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from secondguess import explainers, study_design
from secondguess.analysis import metrics
from secondguess.study_design.errors import StudyError
from secondguess.study_design.files import whole_file

T = TypeVar("T")

# The explainer libraries keep global random state, so a worker's threads must take turns.
_turn = threading.Lock()
_unpacked: dict[str, tuple[Any, ThreadpoolController]] = {}


@contextmanager
def cores(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    """Send the work inside to local processes, or to a Dask cluster."""
    if scheduler is None:
        with parallel_config(n_jobs=jobs or -1):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise StudyError("A cluster needs Dask: install the `cluster` extra.") from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise StudyError(f"No Dask scheduler answers at {scheduler}. Check it.") from error
    with client, parallel_config("dask", n_jobs=-1):
        yield


class Workers:
    """Calls `function(context, *task)`. The context travels to each worker once.

    `version` must change whenever the context would change a result.
    """

    def __init__(self, context: Any, cache: Path, version: object) -> None:
        self.context, self.cache = context, cache
        self.version = version, _our_code()
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _parcel(self) -> tuple[str, Any]:
        if effective_n_jobs(None) == 1:
            return "", self.context
        try:
            packed = cloudpickle.dumps(self.context)
        except (TypeError, pickle.PicklingError) as error:
            raise StudyError(
                f"The model cannot be sent to other processes ({error}). Build with one job, or "
                "name it in study.toml, so that each worker loads it."
            ) from error
        # As an array, since joblib shares large arrays rather than copying them for each task.
        return hashlib.sha256(packed).hexdigest(), np.frombuffer(packed, dtype=np.uint8)

    def map(
        self,
        title: str,
        function: Callable[..., T],
        tasks: Sequence[tuple[Any, ...]],
        version: object = None,
    ) -> list[T]:
        """Each task's result, from the cache where it is there."""
        form: TypeAdapter[T] = TypeAdapter(function.__annotations__["return"])
        keys = (to_json((self.version, version, function.__name__, task)) for task in tasks)
        names = map(hashlib.sha256, keys)
        files = [self.cache / f"{name.hexdigest()[:32]}.json" for name in names]
        results = {}
        for i, file in enumerate(files):
            with suppress(FileNotFoundError, ValidationError):
                results[i] = form.validate_json(file.read_bytes())
        if todo := [i for i in range(len(tasks)) if i not in results]:
            calls = (delayed(_run)(*self._parcel, function, i, tasks[i]) for i in todo)
            done = Parallel(return_as="generator_unordered")(calls)
            bar = tqdm(done, title, len(tasks), initial=len(results), leave=False, disable=None)
            for i, result in bar:
                with whole_file(files[i]) as file_out:
                    file_out.write(form.dump_json(result))
                results[i] = result
        return [results[i] for i in range(len(tasks))]


def _our_code() -> str:
    """Work is done again when the code that did it has changed."""
    here = str(Path(__file__).parent)
    folders = (*study_design.__path__, *explainers.__path__, *metrics.__path__, here)
    files = (file for folder in folders for file in sorted(Path(folder).rglob("*.py")))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def _run(name: str, parcel: Any, function: Any, i: int, task: tuple[Any, ...]) -> tuple[int, Any]:
    if not name:
        return i, function(parcel, *task)
    with _turn:
        if name not in _unpacked:
            _unpacked.clear()
            _unpacked[name] = pickle.loads(parcel), ThreadpoolController()
        context, threads = _unpacked[name]
        with threads.limit(limits=1):
            return i, function(context, *task)
