"""Rewriting with encoder-decoder models."""

from itertools import batched
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM

from pasa_core.backends.weights import load_pair
from pasa_core.text.sentences import passages, sentences, with_spacing_of

BATCH = 48
LONGEST_SENTENCE = 400  # characters
# What T5 and Flan-T5 expect. A model made for one pair of languages, such as Marian, gets the sentence alone.
TASKS = ("translate English to French: ", "translate French to English: ")


@torch.inference_mode()
def transform(model: str, inputs: list[str], **decoding: Any) -> list[str]:
    """The model's output for each input."""
    tokenizer, network = load_pair(AutoModelForSeq2SeqLM, model)
    outputs, by_length = [""] * len(inputs), sorted(range(len(inputs)), key=lambda index: len(inputs[index]))
    for some in batched(by_length, BATCH):
        batch = tokenizer([inputs[index] for index in some], padding=True, return_tensors="pt").to(network.device)
        ids = network.generate(**batch, num_beams=1, max_new_tokens=2 * batch.input_ids.shape[1], **decoding)
        for index, text in zip(some, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True):
            outputs[index] = text
    return outputs


def round_trip(texts: list[str], strength: float, rng: np.random.Generator, models: tuple[str, str]) -> list[str]:
    """Translate that share of the sentences into French and back."""
    parts = [[part for sentence in sentences(text) for part in passages(sentence, LONGEST_SENTENCE)] for text in texts]
    chosen = [
        (own, index)
        for own in parts
        for index in rng.permutation(len(own))[: max(round(strength * len(own)), 1)]
        if any(map(str.isalpha, own[index]))
    ]
    wording = [own[index].strip() for own, index in chosen]
    for model, task in zip(models, TASKS, strict=True):
        prefix = task if load_pair(AutoModelForSeq2SeqLM, model)[1].config.model_type == "t5" else ""
        wording = transform(model, [prefix + sentence for sentence in wording], do_sample=False)
    for (own, index), sentence in zip(chosen, wording, strict=True):
        own[index] = with_spacing_of(own[index], sentence)
    return ["".join(own) for own in parts]
