"""The named experiments, as lists of cells."""

from dataclasses import dataclass

from pasa_core.errors import PasaError

PEERS = ("kgw", "synthid", "gumbel-s1", "gumbel-s16")
MATCHED_PEERS = ("kgw-matched", "kgw-beams", "gumbel-beams")
MARKED = ("fine-strong", "fine", "paper", *PEERS)
GATED = ("unmarked-defaults", "fine-strong", "fine")
REWORDING = ("clean", "short", "first-25", "replace-50", "synonyms-100", "paraphrase-50")
VARIANTS = ("fine-s1", "fine-s4", "paper-K3", "paper-K8", "paper-K16", "paper-w1", "paper-w5")
EDITS = ("replace-30", "replace-50", "synonyms-100", "delete-30", "insert-30", "shuffle-100", "bury-50")


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...] = (*MARKED, "fine-assisted")
    attacks: tuple[str, ...] = ()
    settings: tuple[str, ...] = ("chat", "continuation")
    checks: tuple[str, ...] = ()  # methods of `Experiment`, each given the number of texts


PLANS = {
    "quick": Plan(attacks=("clean", "first-50", "replace-50", "delete-30"), settings=("chat",)),
    "detection": Plan(attacks=("clean", "short", "first-25", "first-50", "first-100")),
    "robustness": Plan(attacks=("clean", "span-30", "span-50", "paraphrase-50")),
    "attacks": Plan(attacks=("clean", *EDITS, "translate-100", "paraphrase-50+paraphrase-50")),
    "ablation": Plan(("fine", "paper", *VARIANTS), ("clean", "delete-30", "replace-50"), ("chat",)),
    "rewording": Plan((*MARKED, *MATCHED_PEERS), REWORDING, ("chat",)),
    "quality": Plan(("unmarked", "unmarked-defaults", *MARKED), checks=("variety", "judge")),
    "gates": Plan(GATED, settings=("chat",), checks=("variety", "judge")),
    "accuracy": Plan(GATED, settings=("chat",), checks=("accuracy",)),
    "stealing": Plan(GATED, settings=("chat",), checks=("stealing",)),
    "long": Plan(("fine",), ("clean", "first-200", "last-200"), ("long-continuation", "long-chat")),
}


def named_plan(name: str) -> Plan:
    if name not in PLANS:
        raise PasaError(f"Unknown experiment {name!r}. Choose from: {', '.join(PLANS)}.")
    return PLANS[name]
