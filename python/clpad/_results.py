"""What each command found. The attributes are the fields of its JSON."""

from __future__ import annotations

import html
import io
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]

_MOST_ROWS_SHOWN = 60


class Record(dict[str, Any]):
    """A dictionary whose entries are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no `{name}`; there are {', '.join(self)}") from None


def _with_records(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({name: _with_records(entry) for name, entry in value.items()})
    return [_with_records(entry) for entry in value] if isinstance(value, list) else value


def _flattened(row: Row) -> Row:
    """Each parameter gets a column of its own."""
    return dict(row.get("params", {})) | {name: value for name, value in row.items() if name != "params"}


def _html_table(rows: list[Row]) -> str:
    def is_plain(value: Any) -> bool:
        return not isinstance(value, list) or not any(isinstance(entry, dict) for entry in value)

    def cells(tag: str, values: list[Any]) -> str:
        texts = (
            "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value) for value in values
        )
        return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

    shown = rows[:_MOST_ROWS_SHOWN]
    columns = list(
        {name: None for row in shown for name, value in row.items() if value is not None and is_plain(value)}
    )
    body = "".join(cells("td", [row.get(name) for name in columns]) for row in shown)
    more = f"<p>The first {len(shown)} of {len(rows)} rows.</p>" if len(rows) > len(shown) else ""
    return f"<table>{cells('th', columns)}{body}</table>{more}"


class Result:
    """Printing it gives what the command line would."""

    _ROWS: ClassVar[str]
    #: What kernels printed.
    printed: str
    warnings: list[Record]
    text: str = ""

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(_with_records(fields))

    def rows(self) -> list[Row]:
        """The table, as a dictionary for each row."""
        return [_flattened(row) for row in getattr(self, self._ROWS, [])]

    def to_pandas(self) -> pandas.DataFrame:
        """The table as a data frame. It needs pandas."""
        import pandas

        return pandas.DataFrame(self.rows())

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        rows = self.rows()
        return _html_table(rows) if rows else None


class Outputs(Result, Mapping[str, NDArray[Any]]):
    """Each buffer and image that a run can change, by name."""

    device: str
    checks: list[Record]
    #: The name of the one that the window would show.
    shown: str | None

    def __init__(self, fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        super().__init__(fields)
        self._arrays = arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            raise KeyError(f"there is no output `{name}`; there are {', '.join(self)}")
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return "\n".join([self.text, *(f"  {name}  {array.dtype}{list(array.shape)}" for name, array in self.items())])

    def rows(self) -> list[Row]:
        def row(name: str, array: NDArray[Any]) -> Row:
            figures = {} if array.dtype.names else {"min": array.min().item(), "max": array.max().item()}
            return {"name": name, "dtype": str(array.dtype), "shape": list(array.shape), **figures}

        return [row(name, array) for name, array in self.items()]

    def _picture(self) -> NDArray[Any] | None:
        array = self._arrays.get(self.shown or "")
        if array is None or array.dtype.names or array.ndim < 2 or min(array.shape[:2]) <= 4:
            return None
        return array if array.shape[2:] in ((), (3,), (4,)) else None

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if self._picture() is None else None

    def _repr_png_(self) -> bytes | None:
        """Bytes, and floats of three or four channels, are colours. Other values are stretched over the greys."""
        from PIL import Image

        picture = self._picture()
        if picture is None:
            return None
        values = np.nan_to_num(picture[..., :3] if picture.ndim == 3 else picture, posinf=0, neginf=0).astype(float)
        if picture.dtype == np.uint8:
            values /= 255
        elif picture.ndim == 2 or picture.dtype.kind != "f":
            values = (values - values.min()) / (np.ptp(values) or 1)
        file = io.BytesIO()
        Image.fromarray((255 * values.clip(0, 1)).round().astype(np.uint8)).save(file, "PNG")
        return file.getvalue()


class Timing(Result):
    """The times of a frame, and of each of its passes."""

    _ROWS = "passes"
    device: str
    frame: Record
    passes: list[Record]
    checks: list[Record]

    @property
    def median_ns(self) -> float:
        """Of a whole frame."""
        return float(self.frame.median_ns)


class Sweep(Result):
    """A timing for each combination of values. A point that failed has a `reason`, and no passes."""

    sweep: list[Record]

    def rows(self) -> list[Row]:
        def about(point: Record) -> Row:
            return {**point.params, "device": point.device, "status": point.status, "reason": point.reason}

        return [about(point) | timed for point in self.sweep for timed in point.passes or [{}]]


class Comparison(Result):
    """Each device's speed, and whether it `matches` the first."""

    _ROWS = "devices"
    devices: list[Record]


class Tuning(Result):
    """`best` has the winner's `params`, `median_ns`, build options and launch sizes."""

    _ROWS = "trials"
    best: Record
    trials: list[Record]


class Sanitized(Result):
    """The memory errors and races that were found, and what was not looked for."""

    _ROWS = "findings"
    findings: list[Record]
    checked: list[str]
    not_checked: list[str]


class Profile(Result):
    """Counts for each line, and what to do about them."""

    _ROWS = "lines"
    lines: list[Record]
    findings: list[Record]


class Recording(Result):
    """Every statement that one work-item ran."""

    _ROWS = "steps"
    item: list[int]
    steps: list[Record]
