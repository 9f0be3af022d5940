"""Scanning and writing a corpus on Ray Data. A row that fails gets an `error`, and the job goes on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from .errors import PasaError
from .generation.loop import AT_ONCE, Writer, decode
from .limits import DEFAULT_FPR, check_fpr
from .text.encoding import decode as decode_bytes
from .watermark import Watermark

VERDICT = [("watermarked", pa.bool_()), ("log10_p", pa.float64()), ("error", pa.string())]

Row = dict[str, Any]


def _texts(table: pa.Table, column: str) -> list[Any]:
    """Strings come as bytes, so that one that is not UTF-8 cannot fail its neighbours."""
    if column not in table.column_names:
        raise PasaError(f"There is no column {column!r}, only: {', '.join(table.column_names)}.")
    cells = table[column]
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    return (cells.cast(pa.large_binary()) if is_text else cells).to_pylist()


def _attempt(work: Callable[[Any], Any], cell: Any) -> Any:
    """The outcome, or else a row with the error."""
    try:
        return work(decode_bytes(cell, "The text") if isinstance(cell, bytes) else cell)
    except PasaError as error:
        return {"error": str(error)}


def _verdict(watermark: Watermark, fpr: float, text: str) -> Row:
    found = watermark.detect(text, fpr)
    return {"watermarked": found.watermarked, "log10_p": found.log10_p}


def _with_columns(table: pa.Table, rows: list[Row], fields: list[tuple[str, Any]]) -> pa.Table:
    for name, kind in fields:
        if name in table.column_names:
            raise PasaError(f"There is a column {name!r} already, which would be lost. Rename or drop it.")
        table = table.append_column(name, pa.array([row.get(name) for row in rows], kind))
    return table


def _scan_batch(table: pa.Table, watermark: Watermark, fpr: float, column: str) -> pa.Table:
    rows = [_attempt(partial(_verdict, watermark, fpr), cell) for cell in _texts(table, column)]
    return _with_columns(table, rows, VERDICT)


def scan(dataset: Any, watermark: Watermark, fpr: float = DEFAULT_FPR, column: str = "text") -> Any:
    """The dataset with the columns `watermarked`, `log10_p` and `error` added."""
    check_fpr(fpr)
    watermark.detect("")  # a missing key or map fails here, and not in every row
    given = {"watermark": watermark, "fpr": fpr, "column": column}
    return dataset.map_batches(_scan_batch, fn_kwargs=given, batch_format="pyarrow", batch_size=1024)


class _Worker:
    def __init__(self, watermark: Watermark, column: str, options: dict[str, Any]) -> None:
        self.watermark, self.column, self.options = watermark, column, options
        watermark.language_model()

    def _writer(self, prompt: Any) -> Writer:
        return self.watermark.writers([prompt], **self.options)[0]

    def _row(self, text: str) -> Row:
        return {"text": text} | _attempt(partial(_verdict, self.watermark, DEFAULT_FPR), text)

    def __call__(self, table: pa.Table) -> pa.Table:
        outcomes = [_attempt(self._writer, cell) for cell in _texts(table, self.column)]
        if writers := [outcome for outcome in outcomes if not isinstance(outcome, dict)]:
            for _ in decode(writers):
                pass
        rows = [own if isinstance(own, dict) else self._row(own.completion.text) for own in outcomes]
        return _with_columns(table, rows, [("text", pa.string()), *VERDICT])


def generate(
    dataset: Any,
    watermark: Watermark,
    workers: int = 1,
    column: str = "prompt",
    *,
    num_cpus: float = 1,
    num_gpus: float = 0,
    **options: Any,
) -> Any:
    """The dataset with `text` added, and `scan`'s columns. Each of the `workers` loads the model once.

    A prompt is a string or a list of messages. `options` are those of `Watermark.generate`.
    """
    from ray.data import ActorPoolStrategy

    watermark.sampling(**options)
    _ = watermark.keys(create=True), watermark.profile  # here, or each worker would make a key and a map of its own
    return dataset.map_batches(
        _Worker,
        fn_constructor_args=(watermark, column, options),
        compute=ActorPoolStrategy(size=workers),
        batch_format="pyarrow",
        batch_size=AT_ONCE,
        num_cpus=num_cpus,
        num_gpus=num_gpus,
    )
