"""Recordings and saved results, and comparisons of any two results.

The command analyses them, in a process of its own. So the figures are the command's, a damaged file
cannot harm the interpreter, and the command's SQLite never meets Python's.
"""

import html
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _command
from ._energy import Caveat, Energy, HasEnergy
from ._errors import Error

if TYPE_CHECKING:
    import pandas

_USAGE_STATUS = 2
_KEYS = Energy.__dataclass_fields__.keys() - {"warnings"}

Paths: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"


def _run(*words: str, files: Sequence[Path] = ()) -> str:
    import subprocess  # slow to import, and most programs only measure

    if not _command.PATH.exists():
        raise Error(_command.MISSING)
    done = subprocess.run(
        [_command.PATH, *words, "--", *files],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    has_failed_gate = words[0] == "compare" and done.returncode == 1 and done.stdout
    if done.returncode == 0 or has_failed_gate:
        return done.stdout
    lines = [line.removeprefix("gpuerg: ") for line in done.stderr.splitlines()]
    if done.returncode == _USAGE_STATUS:
        raise ValueError(lines[0])
    raise Error("\n".join(lines) or f"the command ended with status {done.returncode}")


def _caveats(data: Mapping[str, Any]) -> tuple[Caveat, ...]:
    return tuple(Caveat(each["code"], each["message"]) for each in data["warnings"])


class _Tables:
    _data: dict[str, Any]

    def _table(self, by: str) -> list[dict[str, Any]]:
        raise NotImplementedError

    def rows(self, by: str = "kernel") -> list[dict[str, Any]]:
        """A dictionary with the JSON's keys for each "kernel", "region", "range" and so on."""
        rows: list[dict[str, Any]] = json.loads(json.dumps(self._table(by)))
        return rows

    def to_pandas(self, by: str = "kernel") -> "pandas.DataFrame":
        """The same rows as a DataFrame. It needs pandas."""
        import pandas

        return pandas.json_normalize(self.rows(by), sep="_")

    def as_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        data: dict[str, Any] = json.loads(json.dumps(self._data))
        return data


class Result(_Tables, HasEnergy):
    """What `load` gives. Its energy is the GPUs' total."""

    def __init__(self, files: Sequence[Path], options: Sequence[str]) -> None:
        self._files = files
        self._options = options
        self._data = json.loads(self._report("--json"))
        if "tune_version" in self._data:
            raise Error(f"{files[0]} is not a result with an energy, but a search's")
        self._regrouped: dict[str, list[dict[str, Any]]] = {}

    def _report(self, *words: str) -> str:
        return _run("report", *self._options, *words, files=self._files)

    def _table(self, by: str) -> list[dict[str, Any]]:
        is_by_launch = self._data.get("grouping") == "launch"
        key = "kernels" if by == "launch" else f"{by}s"
        if key in self._data and key != "warnings" and (by != "launch" or is_by_launch):
            return list(self._data[key])
        if by == "device":
            return []
        if by not in self._regrouped:
            try:
                self._regrouped[by] = json.loads(self._report("--json", f"--by={by}")).get(key, [])
            except Error:
                if "kernels" in self._data:
                    raise
                return []
        return self._regrouped[by]

    @property
    def energy(self) -> Energy:
        known = {key: self._data[key] for key in _KEYS if self._data.get(key) is not None}
        return Energy(**known, warnings=_caveats(self._data))

    def __str__(self) -> str:
        return self._report().rstrip()

    def __repr__(self) -> str:
        return f"<gpuerg.Result {self.energy}>"

    def _repr_html_(self) -> str | None:
        """The report, in a frame that keeps its styles and scripts from the notebook's."""
        if "devices" not in self._data:
            return None
        page = html.escape(self._report("--format=html"))
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def load(paths: Paths, *, mix_jobs: bool = False) -> Result:
    """Reads a recording or a saved result, or merges the recordings of a job's ranks."""
    each = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [Path(path).absolute() for path in each]
    if not files:
        raise ValueError("there are no files to load")
    for file in files:
        file.stat()  # for Python's own error
    return Result(files, ["--mix-jobs"] if mix_jobs else [])


Comparable: TypeAlias = "Result | Energy | HasEnergy | Mapping[str, Any] | Paths"


class Comparison(_Tables):
    """B against A. `passed` is None without `max_increase`."""

    def __init__(self, data: dict[str, Any], text: str) -> None:
        self._data = data
        self._text = text
        self.ratio: float | None = data["ratio"]
        self.ratio_error: float | None = data["ratio_error"]
        self.joules_change: float | None = data["joules_change"]
        self.seconds_ratio: float | None = data["seconds_ratio"]
        self.change: str = data["change"]
        self.work_unit: str | None = data["work_unit"]
        self.steady_step: dict[str, Any] | None = data.get("steady_step")
        self.passed: bool | None = data["passed"]
        self.regression: bool | None = data["regression"]
        self.unfair: str | None = data["unfair"]
        self.warnings = _caveats(data)

    def _table(self, by: str) -> list[dict[str, Any]]:
        tables = [key[:-1] for key, rows in self._data.items() if isinstance(rows, list)]
        tables.remove("warning")
        if by not in tables:
            raise ValueError(f"a comparison has rows by {', '.join(tables)}, not by {by!r}")
        return list(self._data[f"{by}s"])

    def __str__(self) -> str:
        return self._text.rstrip()

    def __repr__(self) -> str:
        return f"<gpuerg.Comparison {self.ratio} ± {self.ratio_error}, {self.change}>"


def _as_dict(result: Comparable) -> Mapping[str, Any]:
    if isinstance(result, Result | Energy | HasEnergy):
        return result.as_dict()
    return result if isinstance(result, Mapping) else load(result).as_dict()


def compare(a: Comparable, b: Comparable, *, max_increase: float | None = None) -> Comparison:
    """B's energy over A's. Each is a result of this package, its dictionary, or what `load` takes.

    With `max_increase`, such as 0.03, `passed` tells whether B passes the gate.
    """
    import tempfile

    options = [] if max_increase is None else [f"--max-increase={100 * max_increase:.12g}%"]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "A"), Path(folder, "B")]
        for file, result in zip(files, (a, b), strict=True):
            file.write_text(json.dumps(_as_dict(result)), encoding="utf-8")
        try:
            data, text = (
                _run("compare", *options, f"--format={name}", files=files).replace(f"{folder}/", "")
                for name in ("json", "text")
            )
        except Error as error:
            raise Error(str(error).replace(f"{folder}/", "")) from None
    return Comparison(json.loads(data), text)
