"""A causal language model, and the state of a batch that it is decoding."""

import inspect
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from . import llama
from .errors import PasaError
from .hub import pretrained
from .normalise import well_formed
from .progress import Download

LOADING = threading.RLock()  # transformers changes process-wide state while it loads a model


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load_weights(loader: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    with LOADING:
        return pretrained(loader, name, revision, tqdm_class=Download, **options).eval().requires_grad_(False)


def context_length(config: Any) -> int:
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 1 << 20


class Batch(Protocol):
    logits: Tensor  # [row, vocabulary], for the next token

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """Keep only `rows`, append one token to each, and update `logits`."""


class OrdinaryBatch:
    """Any transformers model, through its own forward pass."""

    def __init__(self, network: Any, prompts: Sequence[Sequence[int]]) -> None:
        self.network = network
        self.accepted = inspect.signature(network.forward).parameters
        self.cache: Any = None
        width = max(map(len, prompts))
        self.mask = torch.tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=network.device)
        self._forward([[0] * (width - len(prompt)) + list(prompt) for prompt in prompts])

    def _forward(self, tokens: list[list[int]]) -> None:
        ids = torch.tensor(tokens, device=self.network.device)
        positions = (self.mask.cumsum(1) - 1).clamp_min(0)[:, -ids.shape[1] :]
        optional = {"position_ids": positions, "logits_to_keep": 1}
        optional = {name: value for name, value in optional.items() if name in self.accepted}
        output = self.network(ids, attention_mask=self.mask, cache=self.cache, use_cache=True, **optional)
        self.cache, self.logits = output.cache, output.logits[:, -1].float()

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        if len(rows) < len(self.mask):
            kept = torch.tensor(rows, device=self.mask.device)
            self.cache.reorder_cache(kept)
            self.mask = self.mask[kept]
        self.mask = torch.nn.functional.pad(self.mask, (0, 1), value=1)
        self._forward([[token] for token in tokens])


class LanguageModel:
    """Weights and tokenizer. It holds no state of a generation, so threads can share it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = pretrained(AutoTokenizer, name)
        self.network = load_weights(AutoModelForCausalLM, name, dtype="auto").to(best_device())
        self.context = context_length(self.network.config)
        ends = self.network.generation_config.eos_token_id
        self.end_tokens = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {None}
        may_round = self.network.device.type == "cpu" and not os.environ.get("PASA_FULL_PRECISION")
        self.lean = llama.LeanLlama(self.network) if may_round and llama.supports(self.network.config) else None

    def encode_prompt(self, prompt: str) -> list[int]:
        """A chat model answers the prompt; a base model continues it."""
        if not self.tokenizer.chat_template:
            return self.tokenizer(well_formed(prompt)).input_ids
        chat = [{"role": "user", "content": well_formed(prompt)}]
        return self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=True)["input_ids"]

    def check_room(self, prompt: Sequence[int], new_tokens: int) -> None:
        if len(prompt) + new_tokens > self.context:
            raise PasaError(
                f"The prompt's {len(prompt):,} tokens and {new_tokens:,} new ones exceed the {self.context:,} that "
                f"{self.name} can hold. Shorten the prompt or ask for fewer tokens."
            )

    def text(self, tokens: Sequence[int]) -> str:
        """The tokens as written, less a character whose last bytes have not come yet."""
        return self.tokenizer.backend_tokenizer.decode(tokens, skip_special_tokens=True).rstrip("\ufffd")

    def start(self, prompts: Sequence[Sequence[int]]) -> Batch:
        return llama.LeanBatch(self.lean, prompts) if self.lean else OrdinaryBatch(self.network, prompts)


_recent_models = lru_cache(2)(LanguageModel)


def load_model(name: str) -> LanguageModel:
    with LOADING:
        return _recent_models(name)
