"""The table of benchmarks."""

import platform
from collections.abc import Iterator

import torch

from pasa_core import PasaError

from .commands import features, maps, memory, start_up
from .engine import detection, generation, paper
from .page import page
from .server import load, throughput
from .timing import FULL, Workload

GROUPS = {"detect": detection, "start": start_up, "generate": generation, "paper": paper}
# These are slow, or need the `dev` extra.
ON_REQUEST = {"features": features, "maps": maps, "memory": memory, "page": page, "http": throughput, "load": load}


def run(names: list[str] | None, work: Workload = FULL) -> Iterator[str]:
    known = GROUPS | ON_REQUEST
    if unknown := set(names or ()) - set(known):
        raise PasaError(f"Unknown benchmark {unknown.pop()!r}. Choose from: {', '.join(known)}.")
    capability = torch.backends.cpu.get_cpu_capability()
    yield f"{platform.machine()}, {capability}, {torch.get_num_threads()} threads, torch {torch.__version__}"
    for name in names or GROUPS:
        yield from known[name](work)
