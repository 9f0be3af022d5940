"""A causal language model with its tokenizer. A Llama-shaped one on the CPU needs neither torch nor transformers."""

import os
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.special import log_softmax

from ..errors import PasaError
from .batch import Batch
from .chat import Prompt, conversation, render
from .description import Description
from .devices import CPU, choose_device
from .hub import LOADING
from .llama.batch import LlamaBatch
from .llama.files import load_decoder


class LanguageModel:
    """It holds no state of a generation, so threads can share it."""

    def __init__(self, name: str, device: str) -> None:
        self.name, self.device = name, device
        may_round = device == CPU and not os.environ.get("PASA_FULL_PRECISION")
        self.decoder = load_decoder(name) if may_round else None
        self.about = self.decoder.about if self.decoder else Description.of(name, self.network)
        self.tokenizer, self.context = self.about.tokenizer, self.about.context
        self.end_tokens = set(self.about.end_tokens)
        self.vocabulary = self.tokenizer.get_vocab_size()
        self._anchor = self.encode("a")[-1:]

    @cached_property
    def network(self) -> Any:
        """transformers' own, at the checkpoint's precision."""
        from .transformers_batch import load_network
        from .weights import moved

        return moved(load_network(self.name), self.device)

    @property
    def is_chat(self) -> bool:
        return bool(self.about.chat_template)

    def encode(self, text: str, *, as_opening: bool = False) -> list[int]:
        """An opening gets the start token, if the model has one."""
        return self.tokenizer.encode(text, add_special_tokens=as_opening).ids

    def encode_prompt(self, prompt: Prompt, system: str | None = None) -> list[int]:
        """A chat model answers the prompt; a base model continues it."""
        messages = conversation(prompt, system)
        if self.is_chat:
            return self.encode(render(self.about.chat_template, messages, self.about.special_tokens))
        if len(messages) > 1:
            raise PasaError(
                f"{self.name} is a base model, which continues one text. A conversation needs a chat model."
            )
        if not (tokens := self.encode(messages[0]["content"], as_opening=True)):
            raise PasaError(f"The tokenizer of {self.name} reads nothing in this prompt.")
        return tokens

    def check_room(self, prompt: Sequence[int], new_tokens: int) -> None:
        if len(prompt) + new_tokens > self.context:
            raise PasaError(
                f"The prompt's {len(prompt):,} tokens and {new_tokens:,} new ones exceed the {self.context:,} that "
                f"{self.name} can hold. Shorten the prompt or ask for fewer tokens."
            )

    def text(self, tokens: Sequence[int]) -> str:
        """The tokens as written, less a character whose last bytes have not come yet.

        A SentencePiece tokenizer drops a text's first space, which a continuation needs: it is decoded after a word.
        """
        before = [] if self.is_chat else self._anchor
        return self.tokenizer.decode([*before, *tokens])[len(self.tokenizer.decode(before)) :].rstrip("\ufffd")

    def batch(self) -> Batch:
        """An empty one."""
        if self.decoder:
            return LlamaBatch(self.decoder)
        from .transformers_batch import batch_for

        return batch_for(self.network)

    def usable_logits(self, logits: np.ndarray, *, may_stop: bool = True) -> np.ndarray:
        """[row, vocabulary], with 0 as each row's highest. The output layer's spare ids spell nothing."""
        logits = logits[:, : self.vocabulary]
        if not may_stop:
            logits[:, [token for token in self.end_tokens if token < logits.shape[1]]] = -np.inf
        if not np.isfinite(highest := logits.max(1, keepdims=True)).all():
            raise PasaError(f"{self.name} put out numbers that are not finite. Its weights or their precision are off.")
        with np.errstate(over="ignore"):
            return logits - highest

    def logits(self, tokens: Sequence[int], wanted: int) -> np.ndarray:
        """[token, output layer]: after each of the last `wanted` tokens."""
        if self.decoder:
            return self.decoder.read(tokens, wanted)[0]
        from .transformers_batch import all_logits

        return all_logits(self.network, tokens)[-wanted:]

    def surprisal(self, prompt: Sequence[int], tokens: Sequence[int]) -> np.ndarray:
        """[token]: −log of each token's probability after the prompt, at temperature 1."""
        return -log_softmax(self.logits([*prompt, *tokens[:-1]], len(tokens)), 1)[range(len(tokens)), tokens]


_recent_models = lru_cache(4)(LanguageModel)  # a server's writer, rewriter, paraphraser and surrogate


def load_model(name: str, device: str | None = None) -> LanguageModel:
    with LOADING:
        return _recent_models(name, choose_device(device))
