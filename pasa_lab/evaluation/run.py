"""`evaluate`: carry out experiments, and write their results and report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from pasa_core import PasaError
from pasa_core.limits import check_number
from pasa_core.maps.files import read_map
from pasa_core.schemes.base import Scheme

from ..attacks import Attack
from ..baselines import Baseline
from ..reports import charts, pages
from . import metrics, published, stealing
from .experiment import Experiment, attack_steps
from .methods import SchemeMethod, check_name, make_method
from .plans import named_plan
from .protocol import Protocol
from .store import Store
from .tasks import TASKS

NEGATIVES_PER_TEXT = 2

Given = str | Scheme | Baseline


def evaluate(
    *experiments: str,
    out: str | os.PathLike[str] = "pasa-eval",
    texts: int = 4,
    settings: Sequence[str] | None = None,
    methods: Sequence[Given] | None = None,
    attacks: Sequence[str | Attack] | None = None,
    batch: int = 16,
    **protocol: Any,
) -> dict[str, Any]:
    """Run the named experiments, by default "quick", and return what `out/results.json` then holds.

    `settings`, `methods` and `attacks` replace the experiments' own lists, and may hold the caller's objects.
    `texts` is for each cell; 0 only writes the reports again. `protocol` takes the fields of `Protocol`.
    """
    if published.NAME in experiments:
        if len(experiments) > 1 or settings or methods or attacks or protocol:
            raise PasaError(f"The experiment `{published.NAME}` fixes its own cells and data. Give only `out`.")
        data = published.protocol()
        return [evaluate(name, out=out, texts=count, **cells, **data) for name, count, cells in published.RUNS][-1]
    check_number("texts", texts, 0, 100_000, whole=True)
    check_number("batch", batch, 1, 1024, whole=True)
    own_attacks = [attack for attack in attacks or () if isinstance(attack, Attack)]
    for attack in own_attacks:
        check_name(getattr(attack, "name", None))
    rules, store = Protocol(**protocol), Store(Path(out))
    rules = replace(rules, attacker=replace(rules.attacker, extra=(*rules.attacker.extra, *own_attacks)))
    named = [a if isinstance(a, str) else f"{a.name}-{round(100 * a.strength)}" for a in attacks or ()]

    jobs = []  # every name is checked before any work is done
    for plan in map(named_plan, experiments or ["quick"]):
        if "stealing" in plan.checks and 0 < texts < (fewest := stealing.SIZES[0]):
            raise PasaError(f"The experiment `stealing` needs at least {fewest} texts, not {texts}.")
        for attack_name in named or plan.attacks:
            attack_steps(attack_name, rules)
        runs = _experiments(rules, store, batch, settings or plan.settings, methods or plan.methods)
        jobs.append((runs, named or plan.attacks, plan.checks))
    for job in jobs if texts else ():
        _carry_out(*job, texts)
    results = metrics.summarise(store)
    if not any(results[kind] for kind in ("cells", "quality", "accuracy", "stealing")):
        raise PasaError(f"There are no results in {out}. Give a number of texts above 0, and a method that marks.")
    pages.save(Path(out), "PASA beside its peers", results, charts.sections(results))
    return results


def _experiments(
    protocol: Protocol, store: Store, batch: int, settings: Sequence[str], methods: Sequence[Given]
) -> list[Experiment]:
    runs = []
    for setting in settings:
        if setting not in TASKS:
            raise PasaError(f"Unknown setting {setting!r}. Choose from: {', '.join(TASKS)}.")
        model, file = protocol.model(TASKS[setting]), protocol.cluster_map
        maps = {read_map(Path(file), model).scheme: file} if file else {}
        made = [make_method(given, model, protocol.surrogate, maps) for given in methods]
        if len({method.name for method in made}) < len(made):
            raise PasaError("Two methods have the same name. Give each a `name` of its own.")
        if file and not any(isinstance(method, SchemeMethod) and method.scheme.map_name in maps for method in made):
            raise PasaError(f"The map {file} is for the {next(iter(maps))} scheme, which is not among the methods.")
        runs += [Experiment(protocol, store, batch, setting, method) for method in made]
    return runs


def _carry_out(runs: list[Experiment], attacks: Sequence[str], checks: Sequence[str], count: int) -> None:
    """One model's work at a time, so that none is loaded twice."""
    marked = [run for run in runs if run.method.marks] if attacks else []
    if not checks and not marked:
        raise PasaError("Unmarked text has no mark to detect. Add a method, or run the experiment `quality`.")
    for run in runs if "judge" in checks else marked:
        run.answers(count)
        run.store.write(f"methods/{run.method.name}", {"variant_of": run.method.variant_of})
    for attack, run in product(attacks, marked):
        run.score(attack, count)
    for run in marked:
        run.score_human(NEGATIVES_PER_TEXT * count)
    for check, run in product(checks, runs):
        getattr(run, check)(count)
