"""A causal language model with its tokenizer, and how any model's weights are loaded."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from ..errors import PasaError
from ..progress import Download
from ..text.normalise import well_formed
from .batch import Batch, TransformersBatch
from .hub import pretrained
from .llama.batch import LlamaBatch, all_logits
from .llama.model import Llama, supports

LOADING = threading.RLock()  # transformers changes process-wide state while it loads a model


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load_weights(loader: Any, name: str, revision: str | None = None, **options: Any) -> Any:
    with LOADING:
        return pretrained(loader, name, revision, tqdm_class=Download, **options).eval().requires_grad_(False)


@lru_cache(2)
def load_pair(loader: Any, name: str) -> tuple[Any, Any]:
    """The tokenizer and the float32 weights of an encoder or an encoder-decoder model."""
    return pretrained(AutoTokenizer, name), load_weights(loader, name, dtype=torch.float32).to(best_device())


def context_length(config: Any) -> int:
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 1 << 20


class LanguageModel:
    """Weights and tokenizer. It holds no state of a generation, so threads can share it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = pretrained(AutoTokenizer, name)
        self.network = load_weights(AutoModelForCausalLM, name, dtype="auto").to(best_device())
        self.vocabulary = len(self.tokenizer)
        self.context = context_length(self.network.config)
        ends = self.network.generation_config.eos_token_id
        self.end_tokens = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {None}
        may_round = self.network.device.type == "cpu" and not os.environ.get("PASA_FULL_PRECISION")
        self.quantized = Llama(self.network) if may_round and supports(self.network.config) else None

    def usable_logits(self, batch: Batch, *, may_stop: bool = True) -> Tensor:
        """[row, vocabulary]. The output layer may be wider, but its spare ids spell nothing."""
        if not may_stop:
            batch.logits[:, list(self.end_tokens)] = -torch.inf
        return batch.logits[:, : self.vocabulary]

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
        return LlamaBatch(self.quantized, prompts) if self.quantized else TransformersBatch(self.network, prompts)

    @torch.inference_mode()
    def surprisal(self, prompt: Sequence[int], tokens: Sequence[int]) -> Tensor:
        """[token]: −log of each token's probability after the prompt, at temperature 1."""
        inputs, first = [*prompt, *tokens[:-1]], len(prompt) - 1
        if self.quantized:
            logits = all_logits(self.quantized, inputs, first)
        else:
            logits = self.network(torch.tensor([inputs], device=self.network.device)).logits[0, first:].float().cpu()
        return torch.nn.functional.cross_entropy(logits, torch.tensor(tokens), reduction="none")


_recent_models = lru_cache(2)(LanguageModel)


def load_model(name: str) -> LanguageModel:
    with LOADING:
        return _recent_models(name)
