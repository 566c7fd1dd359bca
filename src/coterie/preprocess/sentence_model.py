"""Runs a sentence model that the user has named, on ONNX Runtime."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.wording import InputError, quoted
from coterie.parallel import map_blocks

_NETWORKS, _TOKENIZER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS, _BATCH = 256, 32


class SentenceModel:
    """A folder, or a name on the Hugging Face hub, with a tokenizer and an ONNX network."""

    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Padding, Tokenizer, Truncation
        except ImportError as error:
            raise InputError(f"--text-model needs coterie's `text` extra ({error}).") from error
        network = next(filter(None, (_file(name, one) for one in _NETWORKS)), None)
        if network is None or (tokenizer := _file(name, _TOKENIZER)) is None:
            raise InputError(
                f"The text model {quoted(name)} cannot be had: it must be a folder, or a name on "
                f"a reachable Hugging Face hub, with {_NETWORKS[0]} and {_TOKENIZER}, such as "
                "Xenova/all-MiniLM-L6-v2. Without --text-model, words are counted instead."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches run side by side
        try:
            rules = Tokenizer.from_file(str(tokenizer))
            rules.padding, rules.truncation = Padding(), Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = rules.compile()
            self._network = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a common class of errors
            raise InputError(f"The text model {quoted(name)} cannot be read: {error}") from error
        pooling = _file(name, _POOLING)
        self._pools_first = bool(
            pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        )

    def embed(self, texts: list[str]) -> Floats:
        """(n_texts, n_features), for at least one text."""
        order = np.argsort([len(text) for text in texts], kind="stable")  # spares padding
        batches = map_blocks(
            lambda block: self._embed_batch([texts[i] for i in order[block]]), len(texts), _BATCH
        )
        return np.vstack(batches)[np.argsort(order)]

    def _embed_batch(self, texts: list[str]) -> Floats:
        tokens = self._tokenizer.encode_batch(texts)
        fields = {
            "input_ids": "ids",
            "attention_mask": "attention_mask",
            "token_type_ids": "type_ids",
        }
        given: dict[str, Any] = {
            name: np.array([getattr(one, field) for one in tokens], np.int64)
            for name, field in fields.items()
        }
        wanted = {one.name: given.get(one.name) for one in self._network.get_inputs()}
        states, mask = self._network.run(None, wanted)[0], given["attention_mask"][:, :, None]
        if states.ndim == 2:  # the network has pooled them
            return states
        return states[:, 0] if self._pools_first else (states * mask).sum(1) / mask.sum(1).clip(1)


@lru_cache(maxsize=1)
def sentence_model(name: str) -> SentenceModel:
    return SentenceModel(name)


def _file(model: str, name: str) -> Path | None:
    if Path(model).is_dir():
        return path if (path := Path(model, name)).is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return Path(hf_hub_download(model, name))
    except (OSError, ValueError, EntryNotFoundError):
        return None
