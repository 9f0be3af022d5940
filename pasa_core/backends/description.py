"""What generation has to know of a model beside its weights, in a form that can be kept on disk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tokenizers import Tokenizer

from .hub import loading, pretrained


@dataclass(frozen=True)
class Description:
    tokenizer_json: str
    chat_template: str  # empty for a base model
    special_tokens: dict[str, str]  # by the names that a template uses
    end_tokens: list[int]
    context: int  # tokens

    @classmethod
    def of(cls, name: str, network: Any) -> "Description":
        from transformers import AutoTokenizer

        from .weights import context_length

        tokenizer, ends = pretrained(AutoTokenizer, name), network.generation_config.eos_token_id
        with loading(name):
            return cls(
                tokenizer.backend_tokenizer.to_str(),
                tokenizer.get_chat_template() if tokenizer.chat_template else "",
                {role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)},
                sorted({*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}),
                context_length(network.config),
            )

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer
