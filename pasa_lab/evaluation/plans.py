"""The named experiments, as lists of cells."""

from dataclasses import dataclass

from pasa_core.errors import PasaError

PEERS = ("kgw", "synthid", "gumbel-s1", "gumbel-s16")
MARKED = ("fine", "paper", *PEERS)
VARIANTS = ("fine-s1", "fine-s4", "paper-K3", "paper-K8", "paper-K16", "paper-w1", "paper-w5")
EDITS = ("replace-30", "replace-50", "synonyms-100", "delete-30", "insert-30", "shuffle-100", "bury-50")


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...] = (*MARKED, "fine-assisted")
    attacks: tuple[str, ...] = ()
    settings: tuple[str, ...] = ("chat", "continuation")
    quality: bool = False


PLANS = {
    "quick": Plan(attacks=("clean", "first-50", "replace-50", "delete-30"), settings=("chat",)),
    "detection": Plan(attacks=("clean", "short", "first-25", "first-50", "first-100")),
    "robustness": Plan(attacks=("clean", "span-30", "span-50", "paraphrase-50")),
    "attacks": Plan(attacks=("clean", *EDITS, "translate-100", "paraphrase-50+paraphrase-50")),
    "ablation": Plan(("fine", "paper", *VARIANTS), ("clean", "delete-30", "replace-50"), ("chat",)),
    "quality": Plan(("unmarked", *MARKED), quality=True),
    "long": Plan(("fine",), ("clean", "first-200", "last-200"), ("long-continuation", "long-chat")),
}


def named_plan(name: str) -> Plan:
    if name not in PLANS:
        raise PasaError(f"Unknown experiment {name!r}. Choose from: {', '.join(PLANS)}.")
    return PLANS[name]
