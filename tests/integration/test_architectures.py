"""A tiny random model of every causal architecture in transformers, through our batches, beside stock `generate`."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from pasa_core import PasaError
from pasa_core.backends.batch import Move
from pasa_core.backends.devices import choose_device
from pasa_core.backends.transformers_batch import batch_for, check_architecture
from pasa_core.backends.weights import context_length

KINDS = sorted(MODEL_FOR_CAUSAL_LM_MAPPING_NAMES)
PROMPTS, STEPS = [[5, 9, 14, 7, 21, 8], [11, 6, 30]], 4
SIZES = {
    64: "hidden_size d_model n_embd dim embed_dim word_embed_proj_dim embedding_size embedding_dim lru_width "
    "intermediate_size ffn_dim d_ff n_inner dff decoder_ffn_dim ffn_hidden_size moe_intermediate_size "
    "shared_expert_intermediate_size shared_intermediate_size attention_hidden_size intermediate_size_mlp "
    "moe_shared_expert_intermediate_size dense_intermediate_size expert_ffn_hidden_size",
    16: "head_dim kv_channels d_kv v_head_dim kv_lora_rank q_lora_rank state_size ssm_state_size mamba_d_state "
    "linear_key_head_dim linear_value_head_dim chunk_size mamba_chunk_size hidden_size_per_layer_input global_head_dim",
    8: "qk_rope_head_dim qk_nope_head_dim rotary_dim",
    4: "num_attention_heads n_head n_heads num_heads num_key_value_heads decoder_attention_heads attention_heads "
    "num_experts num_local_experts n_routed_experts moe_num_experts linear_num_key_heads linear_num_value_heads "
    "num_hidden_layers n_layer n_layers num_layers decoder_layers",
    2: "num_experts_per_tok moe_k moe_topk",
    1: "n_group topk_group n_groups mamba_n_groups first_k_dense_replace",
    128: "vocab_size vocab_size_per_layer_input",
    0: "pad_token_id num_kv_shared_layers",
}
SMALL = {name: size for size, names in SIZES.items() for name in names.split()}
# What an architecture needs beside that, for its sizes to fit together.
MIXED = ["linear_attention", "full_attention"] * 2
MAMBA = {"mamba_n_heads": 4, "mamba_d_head": 32}
SHARED_BLOCKS = {"layers_block_type": ["linear_attention", "hybrid"] * 2, "attention_hidden_size": 128}
INKLING = {"unpadded_vocab_size": 128, "swa_num_attention_heads": 4, "swa_num_key_value_heads": 4, "swa_head_dim": 16}
ROPE = {"rope_type": "default", "rope_theta": 1e4}
OWN = {
    "bailing_hybrid": {"layer_types": MIXED, "num_experts_per_token": 2, "num_expert_group": 1},
    "bamba": MAMBA | {"attn_layer_indices": [1]},
    "cohere_compass_text": {"rope_parameters": {"full_attention": ROPE | {"mrope_section": [3, 3, 2]}}},
    "dbrx": {"attn_config": {"rope_theta": 1e4, "kv_n_heads": 4, "clip_qkv": 8}, "ffn_config": {"ffn_hidden_size": 64}},
    "dory": {"n_input_layers": 2, "n_recurrent_layers": 2, "n_output_layers": 2, "num_hidden_layers": 6},
    "dots3_note_text": {
        "per_layer_config": {},
        "head_dim": 16,
        "index_n_heads": 2,
        "shared_experts_intermediate_size": 64,
    },
    "dots3_note_vision_encoder": {"pyramid_num_routed": [-1] * 4, "adapter_in_dim": 64, "adapter_out_dim": 64},
    "dots3_note_audio_encoder": {"adapter_input_size": 64, "adapter_out_dim": 64},
    "gpt_neo": {"attention_types": [[["global", "local"], 2]]},
    "granitemoehybrid": MAMBA | {"layer_types": MIXED},
    "inkling2_text": INKLING,
    "inkling2_loop_text": INKLING,
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1},
    "kimi_linear": {"layer_types": MIXED, "num_experts_per_token": 2},
    "kolibri1_1": {"index_num_heads": 1},
    "lfm2_moe": {"layer_types": ["conv", "full_attention"] * 2},
    "mamba2": {"num_heads": 8},
    "mimo_v2_flash": {"head_dim": 48, "num_key_value_heads": 2},
    "qwen4_exp_text": {"indexer_n_heads": 2, "indexer_kv_heads": 1, "indexer_head_dim": 16, "indexer_budget": 16}
    | {"indexer_compress_ratio": 2},
    "xlstm": {"hidden_size": 128, "embedding_dim": 128, "num_blocks": 4},
    "zamba": SHARED_BLOCKS | {"attention_head_dim": 32},
    "zamba2": SHARED_BLOCKS,
    "zaya": {"num_experts_per_tok": 1},
}
LEFT_OPEN = "head_dim num_key_value_heads num_experts_per_tok n_routed_experts n_group topk_group".split()  # noqa: SIM905


def shrunk(config):
    """The arguments for a small one."""
    known = vars(config)
    given = {name: size for name, size in SMALL.items() if isinstance(known.get(name), int)}
    given |= {name: SMALL[name] for name in LEFT_OPEN if known.get(name, 0) is None}
    given |= {"head_dim": 8} if {"qk_rope_head_dim", "head_dim"} <= {*known} else {}
    given |= {"n_shared_experts": 1} if "n_shared_experts" in known else {}
    parts = {name: part for name, part in known.items() if isinstance(part, PreTrainedConfig)}
    given |= {name: type(part)(**shrunk(part)).to_dict() for name, part in parts.items()}
    return given | OWN.get(config.model_type, {})


def tiny(kind):
    config = AutoConfig.for_model(kind, **shrunk(AutoConfig.for_model(kind)))
    with torch.device("meta"):
        assert AutoModelForCausalLM.from_config(config).num_parameters() < 30e6
    torch.manual_seed(0)
    network = AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval().requires_grad_(False)
    for weights in network.parameters():  # large enough for the context to matter
        if weights.ndim > 1:
            weights.normal_(std=0.12)
    return network.to(choose_device())


def stock(network, prompt, steps):
    options = {"max_new_tokens": steps, "do_sample": False, "eos_token_id": 127, "forced_eos_token_id": None}
    options |= {"suppress_tokens": [0, 1, 2, 127], "output_logits": True, "return_dict_in_generate": True}
    ids = torch.tensor([prompt], device=network.device)
    output = network.generate(ids, attention_mask=torch.ones_like(ids), **options)
    return output.sequences[0, len(prompt) :].tolist(), torch.cat(output.logits).cpu().numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_stock_generate_or_is_refused_by_name(kind):
    try:
        check_architecture("it", kind)
    except PasaError as error:
        assert kind in str(error)
        return
    if kind == "gemma3n":
        pytest.skip("its vision tower needs timm; gemma3n_text is checked")
    network = tiny(kind)
    (first, first_logits), (second, second_logits) = (stock(network, prompt, STEPS) for prompt in PROMPTS)
    close = lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=2e-3 * theirs.std(), rtol=0)  # noqa: E731

    # The second text joins a step late. The first branches, and goes on from its second beam.
    batch = batch_for(network)
    close(batch.step([], PROMPTS[:1])[0][0], first_logits[0])
    logits = batch.step([Move([0], [first[0]])], PROMPTS[1:])
    close(np.concatenate(logits), np.stack([first_logits[1], second_logits[0]]))
    logits = batch.step([Move([0, 0], [40, first[1]]), Move([0], [second[0]])])
    close(np.concatenate(logits)[1:], np.stack([first_logits[2], second_logits[1]]))
    logits = batch.step([Move([1], [first[2]]), Move([0], [second[1]])])
    close(np.concatenate(logits), np.stack([first_logits[3], second_logits[2]]))
    close(batch.step([None, Move([0], [second[2]])])[0][0], second_logits[3])


@pytest.mark.parametrize(("kind", "length"), [("mpt", 2048), ("gpt2", 1024), ("openai-gpt", 512), ("whisper", 448)])
def test_the_context_limit_is_found(kind, length):
    assert context_length(AutoConfig.for_model(kind)) == length
