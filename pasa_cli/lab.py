"""`pasa eval`, `pasa calibrate` and `pasa bench`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from pasa_core import PasaError
from pasa_core.limits import check_number
from pasa_core.records import Bad, Row, read_texts

from .options import Assisted, Model, ProfileFile, Scheme, Surrogate, chosen_watermark, printable

_MODELS = "Models"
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
        list[str] | None, Argument(help="quick (the default), detection, robustness, attacks, ablation, quality, long.")
    ] = None,
    out: Annotated[Path, Option(help="Holds finished work and the reports.")] = Path("pasa-eval"),
    texts: Annotated[int, Option(help="Texts a cell; 0 only writes the reports again.")] = 4,
    setting: Annotated[list[str] | None, Option(help="Only these: chat, continuation.")] = None,
    method: Annotated[list[str] | None, Option(help="Only these, such as fine, paper-K8, kgw.")] = None,
    attack: Annotated[list[str] | None, Option(help="Only these, such as clean, paraphrase-50.")] = None,
    prompts: Annotated[list[Path] | None, Option(help="Field `prompt`, for chat.")] = None,
    human: Annotated[list[Path] | None, Option(help="Field `text`: negatives, and cover to bury in.")] = None,
    openings: Annotated[list[Path] | None, Option(help="Field `text`, to continue.", show_default="--human")] = None,
    batch: Annotated[int, Option(help="Texts attacked at once; twice as many are generated.")] = 16,
    instruction: Annotated[str | None, Option(help="For the paraphraser.")] = None,
    chat_model: LabModel = None,
    base_model: LabModel = None,
    surrogate: Surrogate = None,
    masked_model: LabModel = None,
    span_model: LabModel = None,
    paraphraser: LabModel = None,
    judge: LabModel = None,
) -> None:
    """Measure detection and robustness beside the peers. Run it again to resume, or to add cells or texts."""
    check_number("--texts", texts, 0, 100_000, whole=True)
    check_number("--batch", batch, 1, 1024, whole=True)
    given_prompts, given_human = _texts(prompts, "prompt"), _texts(human, "text")
    from pasa_lab import charts, metrics, pages, plans
    from pasa_lab.attacks import Attacker, shipped_human_texts
    from pasa_lab.experiment import Experiment, Protocol

    def chosen(**options: str | None) -> dict:
        return {name: value for name, value in options.items() if value}

    given_human = given_human or shipped_human_texts()
    attacker = Attacker(
        cover=given_human,
        **chosen(masked_model=masked_model, span_model=span_model, paraphraser=paraphraser, instruction=instruction),
    )
    protocol = Protocol(
        given_prompts or plans.PROMPTS,
        _texts(openings, "text") or given_human,
        given_human,
        attacker=attacker,
        **chosen(chat_model=chat_model, base_model=base_model, surrogate=surrogate, judge=judge),
    )
    chosen_plans = [plans.plan(name, setting, method, attack) for name in experiment or ["quick"]]
    run = Experiment(protocol, out, batch)
    for plan in chosen_plans if texts else ():
        plan.carry_out(run, texts)
    results = metrics.summarise(run.store)
    print(pages.save(out, "PASA beside its peers", results, charts.sections(results)))


def calibrate(
    context: Context,
    files: Annotated[list[Path], Argument(help="Texts written without your key. A `genre` field groups them.")],
    scheme: Scheme = None,
    assisted: Assisted = False,
    keys: Annotated[int, Option(help="Random keys to try beside yours, to show the spread.")] = 0,
    field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
    out: Annotated[Path, Option(help="The folder for the reports.")] = Path("pasa-calibration"),
    model: Model = None,
    profile: ProfileFile = None,
) -> None:
    """Measure how often your key raises a false alarm on your texts."""
    check_number("--keys", keys, 0, 10_000, whole=True)
    watermark, rows = chosen_watermark(context), _rows(files, field)
    from pasa_lab import calibration, pages

    texts = [(str(row.get("genre") or "all"), row.fields[field]) for row in rows]
    results = calibration.calibrate(watermark, texts, keys)
    print(printable(pages.save(out, "PASA calibration", results, calibration.sections(results))))


def bench(
    names: Annotated[
        list[str] | None, Argument(help="detect, start, generate, paper; also features, maps, memory, page, load.")
    ] = None,
) -> None:
    """Time PASA beside its peers, in one run, and print the ratios."""
    from pasa_lab.bench import run

    for line in run(names):
        print(line, flush=True)
