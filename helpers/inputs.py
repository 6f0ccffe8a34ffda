"""Users' tables, targets, groups and labels, checked and converted once."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Integers = NDArray[np.intp]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def plain(value: Any) -> Any:
    """Convert a NumPy scalar to a Python value, which prints more clearly in a message."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def listing(values: Iterable[Any], most: int = 6) -> str:
    """Values for a message: ``'a', 'b' and 'c'``, with at most `most` of them shown."""
    values = list(values)
    words = [repr(plain(value)) for value in values[:most]]
    if len(values) > most:
        words.append(f"{len(values) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun: ``1 row``, ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def whole_number(value: Any, name: str, least: int) -> int:
    """Check that an argument is a whole number, and is not below its minimum."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    return int(value)


def resolve_positive(labels: Iterable[Any], positive: Any = None) -> Any:
    """The label of the event. It may be left out only for 0/1 and boolean targets.

    Examples
    --------
    >>> resolve_positive([0, 1, 1]), resolve_positive(["bad", "good"], "bad")
    (1, 'bad')
    """
    found = sorted((plain(label) for label in pd.Series(labels).unique()), key=str)
    if len(found) > 2 and positive is None:
        raise ValueError(f"y has more than two labels: {listing(found)}. Name one as the positive class.")
    if positive is None:
        if not set(found) <= {0, 1}:
            raise ValueError(
                f"y has the labels {listing(found)}. Say which is the event, "
                f"for example positive={found[0]!r}. For a finished result, use .with_positive({found[0]!r})."
            )
        return type(found[0])(1) if found else 1
    if positive not in found:
        raise ValueError(f"positive={plain(positive)!r} is not in y, which has the labels {listing(found)}.")
    return found[found.index(positive)]


def is_polars(data: Any) -> bool:
    """Whether this is a polars DataFrame or Series."""
    return type(data).__module__.startswith("polars.") and hasattr(data, "shape")


def from_polars(data: Any) -> Any:
    """The same data in pandas. polars' own ``to_pandas`` would need pyarrow."""
    if len(data.shape) == 2:
        return pd.DataFrame({column.name: from_polars(column) for column in data})
    column, kind = pd.Series(data.to_numpy(), name=data.name), type(data.dtype).__name__
    if kind == "Enum":
        return column.astype(pd.CategoricalDtype(list(data.dtype.categories)))
    return column.astype("category") if kind == "Categorical" else column


def as_table(data: Any, name: str) -> Any:
    """A pandas DataFrame or Series, an array or a CSR matrix."""
    if is_polars(data):
        table = from_polars(data)
    elif sparse.issparse(data):
        table = data.tocsr()
    elif isinstance(data, pd.DataFrame | pd.Series):
        table = data
    else:
        table = np.asarray(data)
        if table.dtype.kind == "U":  # NumPy would turn the numbers of a mixed list into text.
            table = np.asarray(data, dtype=object)
    if table.ndim == 0:
        raise TypeError(f"{name} must be a DataFrame or an array, not {type(data).__name__}.")
    if table.shape[0] == 0:
        raise ValueError(f"{name} has no rows.")
    return table


def take(table: Any, rows: Integers) -> Any:
    """Select rows by position, ignoring any index."""
    return table.take(rows, axis=0) if hasattr(table, "take") else table[rows]


def hash_rows(table: Any) -> NDArray[Any]:
    """One hash for each row. Numbers are rounded to 32 bits, so that saving to a file keeps the hash."""
    if sparse.issparse(table):
        return table.astype(np.float32).sorted_indices() @ np.random.default_rng(0).random(table.shape[1])
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf":
        cells = table.reshape(len(table), -1).astype(np.float32) + 0  # Adding 0 turns -0.0 into 0.0.
        hashes = pd.util.hash_array(cells.ravel()).reshape(cells.shape)
        return hashes @ pd.util.hash_array(np.arange(1, cells.shape[1] + 1))
    frame = pd.DataFrame(table).infer_objects()
    is_number = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)
    hashes = hash_rows(frame.loc[:, is_number].to_numpy(float, na_value=np.nan))
    for _, column in frame.loc[:, ~is_number].items():
        values = column.astype(str) if column.dtype == object else column  # A list has no hash.
        hashes = 31 * hashes + pd.util.hash_pandas_object(values, index=False).to_numpy()
    return hashes


def index_of(data: Any) -> pd.Index | None:
    """The row labels of pandas data; other data has none."""
    return data.index if isinstance(data, pd.DataFrame | pd.Series) else None


def check_same_rows(**named: Any) -> None:
    """Refuse inputs whose lengths or pandas indexes differ. Those that are None are skipped."""
    given = {name: data for name, data in named.items() if data is not None}
    lengths = {name: data.shape[0] if hasattr(data, "shape") else len(data) for name, data in given.items()}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {counted(length, 'row')}" for name, length in lengths.items())
        raise ValueError(f"The lengths differ: {found}.")
    indexed = [name for name, data in given.items() if index_of(data) is not None]
    for name in indexed[1:]:
        if not given[name].index.equals(given[indexed[0]].index):
            raise ValueError(
                f"The indexes of {indexed[0]} and {name} differ, so their rows may not belong together. "
                f"Take both from one table, or align them with {name}.loc[{indexed[0]}.index]."
            )


def as_columns(values: Any, name: str) -> list[pd.Series]:
    """Convert `values` to a list of columns. Missing values and mixed types are refused."""
    if isinstance(values, str | dict | set) or not hasattr(values, "__len__") or sparse.issparse(values):
        raise TypeError(f"{name} must hold one value per row, such as a column, not {values!r:.60}.")
    if is_polars(values):
        values = from_polars(values)
    if isinstance(values, pd.MultiIndex):
        values = values.to_frame()
    if isinstance(values, list | tuple | range):
        # As objects, so that 1 and "1" stay different and large ids keep every digit.
        values = np.array(values, dtype=object)
    if np.ndim(values) == 1:
        columns = [pd.Series(values, copy=False)]
    else:
        columns = [column for _, column in pd.DataFrame(values).items()]
    missing = np.logical_or.reduce([pd.isna(column.array) for column in columns])
    if missing.any():
        raise ValueError(
            f"{name} has {counted(missing.sum(), 'missing value')}, the first in row {missing.argmax()}. "
            "Fill them in, or drop those rows."
        )
    for column in columns:
        if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
            check_one_type(column.unique(), name)
    return [column.infer_objects() if column.dtype == object else column for column in columns]


def check_one_type(values: Iterable[Any], name: str) -> None:
    """Refuse text mixed with other values: nobody can tell whether 1 and "1" are the same."""
    examples = {isinstance(value, str): value for value in values}
    if len(examples) > 1:
        raise ValueError(
            f"{name} has mixed types, such as {listing(examples.values())}. "
            "Convert it to one type, for example with .astype(str)."
        )


def encode(columns: list[pd.Series]) -> tuple[Integers, pd.Index]:
    """Integer codes, and the value for each code. Codes are in order of first appearance, not sorted."""
    codes, values = columns[0].factorize()
    if len(columns) == 1:
        return codes, values
    for column in columns[1:]:  # A MultiIndex would make a tuple of every row.
        more, found = column.factorize()
        codes = pd.factorize(codes * len(found) + more)[0]
    first = ~pd.Index(codes).duplicated()
    return codes, pd.MultiIndex.from_arrays([column.array[first] for column in columns])


def as_target(y: Any, name: str = "y") -> NDArray[Any]:
    """The target as a one-dimensional NumPy array. Missing values are refused."""
    if isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "biu":
        return y
    columns = as_columns(y, name)
    if len(columns) != 1:
        raise ValueError(f"{name} has {len(columns)} columns, but only one target at a time is supported.")
    target = np.asarray(columns[0])
    if target.dtype == object:
        target = np.asarray(pd.Series(target, dtype=object).infer_objects())
    if target.dtype.kind == "f" and np.isinf(target).any():
        raise ValueError(f"{name} has infinite values. Replace them, or drop those rows.")
    return target


class Rows(NamedTuple):
    """A table and its target, with each row's group as a code and the id for each code."""

    table: Any
    target: NDArray[Any]
    groups: Integers | None
    group_ids: pd.Index | None
    row_index: pd.Index | None  # That of X or y, if one of them is from pandas.


def read_rows(X: Any, y: Any, groups: Any, suffix: str = "") -> Rows:
    """Convert the three, and check that they belong together. `suffix` is added to their names in errors."""
    table, target = as_table(X, f"X{suffix}"), as_target(y, f"y{suffix}")
    codes, ids = (None, None) if groups is None else encode(as_columns(groups, f"groups{suffix}"))
    check_same_rows(
        **{f"X{suffix}": X if is_polars(X) else table, f"y{suffix}": y, f"groups{suffix}": groups}
    )
    return Rows(table, target, codes, ids, index_of(y) if index_of(X) is None else index_of(X))


def as_codes(y: NDArray[Any], labels: list[Any] | None, name: str) -> NDArray[Any]:
    """Each value's position in the sorted labels. Without labels, the values of a regression."""
    if labels is None:
        if y.dtype.kind not in "biuf":
            raise ValueError(f"A regressor needs numbers, but {name} holds {listing(pd.unique(y), 3)}.")
        return y.astype(float)
    codes, found = pd.factorize(y, use_na_sentinel=False)
    if unknown := [label for label in found if label not in labels]:
        raise ValueError(
            f"{name} has the label {listing(unknown)}, but the model knows the labels {listing(labels)}."
        )
    return np.array([labels.index(label) for label in found], dtype=np.int32)[codes]


def looks_continuous(values: pd.Series) -> bool:
    """Whether these look like measurements: not whole numbers, or numbers or dates that rarely repeat."""
    if values.dtype.kind not in "iufmM":
        return False
    counts = values.value_counts(sort=False)
    if len(counts) <= 2:
        return False
    has_fractions = values.dtype.kind == "f" and (counts.index % 1 != 0).any()
    return bool(has_fractions or 2 * len(counts) > len(values) or (len(counts) > 20 and counts.min() == 1))


def column_names(values: Any) -> list[Any]:
    """The column names of a DataFrame, or the name of a Series."""
    names = list(values.columns) if isinstance(values, pd.DataFrame) else [getattr(values, "name", None)]
    return [name for name in names if isinstance(name, str)]


def look_up(data: Any, wanted: Any, name: str) -> Any:
    """The values that `wanted` stands for: a column name, a list of names, or the values themselves."""
    columns = data.columns if isinstance(data, pd.DataFrame) else pd.Index([])
    is_list = isinstance(wanted, list) and len(wanted) > 0
    if not is_list and not np.isscalar(wanted):
        return wanted
    names = wanted if is_list else [wanted]
    if all(pd.api.types.is_hashable(item) and item in columns for item in names):
        return data[names]
    if is_list and (len(wanted) == data.shape[0] or not any(isinstance(item, str) for item in wanted)):
        return wanted
    unknown = listing(item for item in names if item not in columns)
    known = f"Its columns are {listing(columns, 12)}" if len(columns) else "It has no column names"
    raise ValueError(
        f"{name}: the data has no column {unknown}. {known}. "
        f"Give column names, or one value for each of the {data.shape[0]:,} rows."
    )
