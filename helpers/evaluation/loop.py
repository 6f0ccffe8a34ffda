"""The loop over the folds. Where they run changes the time that it takes, and nothing else."""

import math
import pickle
import warnings
from collections.abc import Generator
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from multiprocessing import active_children
from time import perf_counter
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from ..boosting.early_stopped import EarlyStopped
from ..boosting.models import is_xgboost
from ..folds.splits import Folds
from .estimators import parts
from .one_fold import Job, Outcome
from .recoded import Recoded

SMALL_CELLS = 500_000  # In a table with fewer cells, several threads make one fit slower.
TRIAL_SECONDS = 0.1  # The folds fitted in this time are used to estimate the time for the rest.
LONG_SECONDS = 6.0  # New worker processes must import the libraries, so they help only in a longer job.


def share_cores(estimator: Any, table: Any) -> bool:
    """Whether the table is small. If so, each XGBoost fit gets one thread, and folds run in parallel."""
    if is_small := math.prod(table.shape) < SMALL_CELLS:
        for model in filter(is_xgboost, parts(estimator)):
            model.n_jobs = 1
    return is_small


def fit_all(job: Job, folds: Folds, n_jobs: int | None, is_small: bool, progress: bool) -> list[Outcome]:
    """The outcome of every fold, in order. Each different warning of the fits is shown once."""
    # XGBoost releases Python's global lock, so threads speed it up. Other models may not be thread-safe.
    models = [part for part in parts(job.estimator) if not isinstance(part, EarlyStopped | Recoded)]
    stream = fit_each(job, folds, n_jobs, n_threads=-1 if is_small and all(map(is_xgboost, models)) else 1)
    outcomes, start = [], perf_counter()
    # Linear algebra always gets one thread, because its rounding depends on the number of threads.
    with threadpool_limits(1, None if is_small else "blas"), closing(stream):
        for outcome in stream:
            outcomes.append(outcome)
            if progress and perf_counter() - start > 1:
                from tqdm.auto import tqdm  # Loads the notebook's widgets.

                outcomes += tqdm(stream, total=len(folds), initial=len(outcomes), unit="fold", leave=False)
    for message, category in dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings):
        warnings.warn(message, category, stacklevel=3)
    return outcomes


def fit_each(job: Job, folds: Folds, n_jobs: int | None, n_threads: int) -> Generator[Outcome, None, None]:
    """Use the user's `n_jobs` or backend. Otherwise start in this process, and use workers for a long job."""
    with joblib.parallel_config() as config:
        backend, is_configured = config["backend"], isinstance(config["n_jobs"], int)

    def fit_from(first: int, **how: Any) -> Any:
        return_as = "generator" if getattr(backend, "supports_return_generator", True) else "list"
        calls = (joblib.delayed(job.fit_fold)(folds.name(at), *folds[at]) for at in range(first, len(folds)))
        return joblib.Parallel(return_as=return_as, **how)(calls)

    if n_jobs not in (None, -1) or is_configured or isinstance(backend, joblib.ParallelBackendBase):
        n_jobs = min(n_jobs, joblib.cpu_count()) if n_jobs else config["n_jobs"] if is_configured else -1
        yield from fit_from(0, n_jobs=n_jobs)
        return
    seconds: list[float] = []
    while len(seconds) < len(folds) and sum(seconds) < TRIAL_SECONDS:
        start = perf_counter()
        yield job.fit_fold(folds.name(len(seconds)), *folds[len(seconds)])
        seconds.append(perf_counter() - start)
    done = len(seconds)
    # joblib keeps its workers for a few minutes. While they run, a short job gains from them too.
    if min(seconds) * (len(folds) - done) > (2 * TRIAL_SECONDS if active_children() else LONG_SECONDS):
        with suppress(pickle.PicklingError, BrokenProcessPool):  # If workers fail, use this process.
            for outcome in fit_from(done, n_jobs=-1):
                done += 1
                yield outcome
    if done < len(folds):
        yield from fit_from(done, n_jobs=n_threads, prefer="threads")
