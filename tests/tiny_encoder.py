"""Writes small encoders with seeded weights, laid out as Hugging Face saves them."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

WIDTH, INNER, LAYERS, POSITIONS = 16, 24, 7, 20
LETTERS = string.ascii_lowercase + string.digits
WORDS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", *LETTERS, *(f"##{c}" for c in LETTERS), "http"]
BERT_BLOCK = {
    **{f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")},
    "attention.output.dense": (WIDTH, WIDTH),
    "attention.output.LayerNorm": (WIDTH,),
    "intermediate.dense": (INNER, WIDTH),
    "output.dense": (WIDTH, INNER),
    "output.LayerNorm": (WIDTH,),
}
DISTILBERT_BLOCK = {
    **{f"attention.{part}_lin": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")},
    "sa_layer_norm": (WIDTH,),
    "ffn.lin1": (INNER, WIDTH),
    "ffn.lin2": (WIDTH, INNER),
    "output_layer_norm": (WIDTH,),
}


def write_encoder(folder, kind="bert", seed=0, words=()):
    """`words` get tokens of their own; any other word is spelled out."""
    vocabulary = list(dict.fromkeys([*WORDS, *words]))
    config = {"model_type": kind, "vocab_size": len(vocabulary), "pad_token_id": 1}
    config["max_position_embeddings"] = POSITIONS
    tables = {"word": len(vocabulary), "position": POSITIONS}
    if kind == "distilbert":
        config |= {"dim": WIDTH, "hidden_dim": INNER, "n_heads": 2, "n_layers": LAYERS}
        stack, block = "transformer", DISTILBERT_BLOCK
    else:
        config |= {"hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": 2}
        config |= {"num_hidden_layers": LAYERS, "layer_norm_eps": 1e-5, "type_vocab_size": 2}
        stack, block, tables["token_type"] = "encoder", BERT_BLOCK, 2

    draw = np.random.RandomState(seed).normal
    tensors = {
        f"embeddings.{n}_embeddings.weight": draw(size=(s, WIDTH)) for n, s in tables.items()
    }
    parts = {f"{stack}.layer.{n}.{name}": s for n in range(LAYERS) for name, s in block.items()}
    for name, shape in {"embeddings.LayerNorm": (WIDTH,), **parts}.items():
        tensors[f"{name}.weight"] = draw(len(shape) == 1, 0.15, shape)
        tensors[f"{name}.bias"] = draw(0, 0.1, shape[0])

    folder.mkdir(parents=True, exist_ok=True)
    tensors = {f"{kind}.{name}": tensor.astype(np.float32) for name, tensor in tensors.items()}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer(vocabulary)))
    return folder


def _tokenizer(vocabulary):
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(vocabulary)},
        },
    }
