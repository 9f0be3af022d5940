"""Every benchmark runs, on a small workload. No test here judges a time."""

import re

import pytest
from conftest import SMALL_MODEL, needs_browser

from pasa_core import PasaError
from pasa_lab.attacks import Attacker
from pasa_lab.bench import commands, groups, server
from pasa_lab.bench.timing import Workload

SMALL_T5 = "google-t5/t5-small"


@pytest.mark.parametrize("group", groups.GROUPS | groups.ON_REQUEST)
def test_a_group_runs(group, tiny_model, toy_model):
    if group == "page":
        needs_browser()
    attacker = Attacker(paraphraser=SMALL_MODEL, span_model=SMALL_T5, translators=(SMALL_T5, SMALL_T5))
    model = toy_model if group == "maps" else tiny_model
    _, *lines = groups.run([group], Workload(model, tiny_model, attacker, scale=0.01 if group == "load" else 0.03))
    assert lines
    assert all(re.search(r"\d", line) and not re.search(r"\b(nan|inf)\b", line) for line in lines)


def test_a_failed_reply_voids_the_benchmark():
    class Refusing:
        def page_call(self, name, **sent):
            return {"error": "busy"}

    with pytest.raises(PasaError, match="wrong answer"):
        server.edit(Refusing(), "visitor", "Some text.")
    with pytest.raises(PasaError, match="did not print"):
        commands.process_seconds(*commands.PASA, "detect", "missing.txt", sign="S = ")
