"""What the models are asked to write. The command line and the results call these settings."""

from dataclasses import dataclass

from pasa_core.generation.settings import Sampling


@dataclass(frozen=True)
class Task:
    note: str
    sampling: Sampling
    continues: bool = False  # a base model continues human text; otherwise a chat model answers prompts
    charted: bool = True


TASKS = {
    "chat": Task("An instruct model answers prompts.", Sampling(200, 0.8, 0.95)),
    "continuation": Task("A base model continues 30 tokens of human text.", Sampling(200, 1.0, 1.0), continues=True),
    "long-chat": Task(
        "Long chat answers, which may not stop. A small model runs out of words well before their end.",
        Sampling(1500, 0.8, 0.95, may_stop=False),
        charted=False,
    ),
    "long-continuation": Task(
        "Long continuations, with excerpts from their start and their end.",
        Sampling(1500, 1.0, 1.0, may_stop=False),
        continues=True,
        charted=False,
    ),
}
