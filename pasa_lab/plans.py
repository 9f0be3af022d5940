"""The experiments, as lists of cells."""

from dataclasses import dataclass, replace
from itertools import product

from pasa_core.errors import PasaError

from .experiment import SETTINGS, Experiment, check_attack

PROMPTS = [
    "Explain in detail how a city could cut its traffic.",
    "Write a story about a cartographer who loses her way.",
    "What should I think about before learning a musical instrument as an adult?",
    "Describe the causes and effects of the industrial revolution.",
    "Write a long letter to a friend about a week spent in the mountains.",
    "Give a thorough account of the pros and cons of remote work.",
    "How do forests influence the climate? Go into detail.",
    "Write a review of an imaginary restaurant by the sea.",
]
MARKED = ("fine", "paper", "kgw", "synthid", "gumbel-s1", "gumbel-s16")
VARIANTS = (
    "fine-K1024",
    "fine-K8192",
    "fine-s1",
    "fine-s4",
    "paper-K3",
    "paper-K8",
    "paper-K16",
    "paper-w1",
    "paper-w5",
)
FURTHER = (
    "replace-30",
    "replace-50",
    "delete-30",
    "insert-30",
    "shuffle-100",
    "paraphrase-50+paraphrase-50",
    "bury-50",
)
NEGATIVES_PER_TEXT = 2


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...] = (*MARKED, "fine-assisted")
    attacks: tuple[str, ...] = ()
    settings: tuple[str, ...] = ("chat", "continuation")
    quality: bool = False

    def carry_out(self, run: Experiment, count: int) -> None:
        """One model's work at a time, so that none is loaded twice."""
        cells = list(product(self.settings, self.methods))
        for setting, method in cells:
            run.method(setting, method)  # an unknown name fails before any work is done
        for setting, method in cells:
            run.answers(setting, method, count)
            if self.quality:
                run.variety(setting, method, count)
        for attack, (setting, method) in product(self.attacks, cells):
            run.score(setting, method, attack, count)
        for setting, method in cells:
            if self.quality:
                run.judge(setting, method, count)
            elif method != "unmarked":
                run.score_human(setting, method, NEGATIVES_PER_TEXT * count)


PLANS = {
    "quick": Plan(attacks=("clean", "first-50", "replace-50", "delete-30"), settings=("chat",)),
    "detection": Plan(attacks=("clean", "first-25", "first-50", "first-100")),
    "robustness": Plan(attacks=("clean", "span-30", "span-50", "paraphrase-50")),
    "attacks": Plan(attacks=("clean", *FURTHER)),
    "ablation": Plan(("fine", "paper", *VARIANTS), ("clean", "delete-30", "replace-50"), ("chat",)),
    "quality": Plan(("unmarked", *MARKED), quality=True),
    "long": Plan(("fine",), ("clean", "first-200", "last-200"), ("long-continuation", "long-chat")),
}


def plan(name: str, settings: list[str] | None, methods: list[str] | None, attacks: list[str] | None) -> Plan:
    """A named experiment, with any of its three lists replaced."""
    if name not in PLANS:
        raise PasaError(f"Unknown experiment {name!r}. Choose from: {', '.join(PLANS)}.")
    if unknown := set(settings or ()) - set(SETTINGS):
        raise PasaError(f"Unknown setting {unknown.pop()!r}. Choose from: {', '.join(SETTINGS)}.")
    for attack in attacks or ():
        check_attack(attack)
    chosen = PLANS[name]
    return replace(
        chosen,
        settings=tuple(settings or chosen.settings),
        methods=tuple(methods or chosen.methods),
        attacks=tuple(attacks or chosen.attacks),
    )
