"""`pasa eval`, `pasa calibrate` and `pasa bench`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pasa_core import PasaError, Watermark
from pasa_core.limits import check_number
from pasa_core.text.records import Bad, Row, read_texts

from .options import MapFile, Surrogate, printable, watermark_options

_MODELS, _WRITING = "Models", "Sampling and keys"
_OWN = "each setting's own"
LabModel = Annotated[str | None, Option(rich_help_panel=_MODELS)]


def _rows(files: list[Path], field: str) -> list[Row]:
    """A measurement on part of a file would mislead, so here a bad row stops the run."""
    rows = []
    for row in read_texts(files, field):
        if isinstance(row, Bad):
            raise PasaError(row)
        rows.append(row)
    return rows


def _texts(files: list[Path] | None, field: str) -> list[str]:
    return [row.fields[field] for row in _rows(files, field)] if files else []


def evaluate(
    experiment: Annotated[
        list[str] | None, Argument(help="quick (the default), published, or others from docs/evaluation.md.")
    ] = None,
    out: Annotated[Path, Option(help="Holds finished work and the reports.")] = Path("pasa-eval"),
    texts: Annotated[int, Option(help="Texts a cell; 0 only writes the reports again.")] = 4,
    setting: Annotated[
        list[str] | None, Option(help="Only these: chat, continuation, long-chat, long-continuation.")
    ] = None,
    method: Annotated[list[str] | None, Option(help="Only these, such as fine, paper-K8, kgw.")] = None,
    attack: Annotated[list[str] | None, Option(help="Only these, such as clean, paraphrase-50.")] = None,
    prompts: Annotated[list[Path] | None, Option(help="Field `prompt`, for chat.")] = None,
    human: Annotated[list[Path] | None, Option(help="Field `text`: negatives, and cover to bury in.")] = None,
    openings: Annotated[list[Path] | None, Option(help="Field `text`, to continue.", show_default="--human")] = None,
    batch: Annotated[int, Option(help="Texts generated or attacked at once.")] = 16,
    max_tokens: Annotated[int | None, Option(show_default=_OWN, rich_help_panel=_WRITING)] = None,
    temperature: Annotated[float | None, Option(show_default=_OWN, rich_help_panel=_WRITING)] = None,
    top_p: Annotated[float | None, Option(show_default=_OWN, rich_help_panel=_WRITING)] = None,
    key: Annotated[str | None, Option(help="A passphrase.", show_default="pasa-eval", rich_help_panel=_WRITING)] = None,
    keys: Annotated[int | None, Option(help="Keys made from it.", show_default="4", rich_help_panel=_WRITING)] = None,
    cluster_map: MapFile = None,
    instruction: Annotated[str | None, Option(help="For the paraphraser; {text} stands for the passage.")] = None,
    chat_model: LabModel = None,
    base_model: LabModel = None,
    surrogate: Surrogate = None,
    masked_model: LabModel = None,
    span_model: LabModel = None,
    paraphraser: Annotated[
        str | None, Option(help="A chat or sequence-to-sequence model.", rich_help_panel=_MODELS)
    ] = None,
    judge: LabModel = None,
) -> None:
    """Measure detection and robustness beside the peers. Run it again to resume, or to add cells or texts."""
    data = {"prompts": _texts(prompts, "prompt"), "human": _texts(human, "text"), "openings": _texts(openings, "text")}
    from pasa_lab.attacks import Attacker
    from pasa_lab.evaluation import run
    from pasa_lab.reports import charts, pages

    def given(**options: Any) -> dict[str, Any]:
        return {name: value for name, value in options.items() if value not in (None, [])}

    attacker = given(masked_model=masked_model, span_model=span_model, paraphraser=paraphraser)
    attacker |= given(cover=data["human"], instruction=instruction)
    results = run.evaluate(
        *experiment or (),
        **given(attacker=Attacker(**attacker) if attacker else None),
        **given(out=out, texts=texts, settings=setting, methods=method, attacks=attack, batch=batch, **data),
        **given(
            max_tokens=max_tokens, temperature=temperature, top_p=top_p, key=key, keys=keys, cluster_map=cluster_map
        ),
        **given(chat_model=chat_model, base_model=base_model, surrogate=surrogate, judge=judge),
    )
    print(printable(pages.summary(out, charts.sections(results))))


@watermark_options(without=("device",))
def calibrate(
    chosen: dict[str, Any],
    files: Annotated[list[Path], Argument(help="Texts written without your key. A `genre` field groups them.")],
    keys: Annotated[int, Option(help="Random keys to try beside yours, to show the spread.")] = 0,
    field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
    out: Annotated[Path, Option(help="The folder for the reports.")] = Path("pasa-calibration"),
) -> None:
    """Measure how often your key raises a false alarm on your texts."""
    check_number("--keys", keys, 0, 10_000, whole=True)
    watermark, rows = Watermark(**chosen), _rows(files, field)
    from pasa_lab.evaluation import calibration
    from pasa_lab.reports import pages

    texts = [(str(row.get("genre") or "all"), row.fields[field]) for row in rows]
    results = calibration.calibrate(watermark, texts, keys)
    sections = calibration.sections(results)
    pages.save(out, "PASA calibration", results, sections)
    print(printable(pages.summary(out, sections)))


def bench(
    names: Annotated[
        list[str] | None,
        Argument(help="detect, start, generate, paper; also features, maps, memory, page, http, load."),
    ] = None,
) -> None:
    """Time PASA beside its peers, in one run, and print the ratios."""
    from pasa_lab.bench.groups import run

    for line in run(names):
        print(line, flush=True)
