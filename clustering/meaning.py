"""Sentence embeddings as one more attribute. Needs the `meaning` extra; nothing else imports a model."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from clustering.arrays import unit_rows
from clustering.resources import Resource
from clustering.text import BREAK, write_phrase

_TOKENS = 128
_CHARACTERS = 1_000
_BATCH = 32


class Encoder:
    """An ONNX sentence model: a folder with tokenizer.json and model.onnx, or a name on Hugging Face."""

    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError as error:
            raise ValueError('Grouping by meaning needs an extra: pip install ".[meaning]"') from error
        folder = Path(model) if os.path.isdir(model) else _download(model)
        weights = next((path for path in (folder / "onnx/model.onnx", folder / "model.onnx") if path.exists()), None)
        if not weights or not (folder / "tokenizer.json").exists():
            raise ValueError(f"{model} is no ONNX sentence model: it needs tokenizer.json and model.onnx.")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_TOKENS)
        self._tokenizer.no_padding()
        self._session = onnxruntime.InferenceSession(weights)

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Unit mean-pooled vectors, as half-precision floats."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        by_length: dict[int, list[int]] = {}
        for index, text in enumerate(tokens):
            by_length.setdefault(len(text), []).append(index)
        embeddings = [b""] * len(texts)
        # Texts of one length need no padding, so a text's vector does not depend on its company.
        for indexes in by_length.values():
            for start in range(0, len(indexes), _BATCH):
                batch = indexes[start : start + _BATCH]
                ids = np.array([tokens[index] for index in batch])
                inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                states = self._session.run(None, {i.name: inputs[i.name] for i in self._session.get_inputs()})[0]
                for index, vector in zip(batch, unit_rows(states.mean(axis=1)).astype(np.float16), strict=True):
                    embeddings[index] = vector.tobytes()
        return embeddings


def gist(resource: Resource) -> str:
    """The text that is embedded: title, tags, and the start of the content. A cache can be keyed by it."""
    title, content = (resource.texts.get(attribute, "")[:_CHARACTERS].split() for attribute in ("title", "content"))
    parts = [write_phrase(title or [BREAK]), *resource.names.get("tags", [])[:8], write_phrase(content or [BREAK])]
    return ". ".join(filter(None, parts))


def with_meanings(
    resources: Sequence[Resource], encoder: Encoder, report: Callable[[float], None] = lambda _: None
) -> list[Resource]:
    """The resources with embeddings. Those that have one already, from a cache, are left alone."""
    done = list(resources)
    missing = [index for index, resource in enumerate(resources) if not resource.embedding]
    for start in range(0, len(missing), 16 * _BATCH):
        report(start / len(missing))
        batch = missing[start : start + 16 * _BATCH]
        for index, embedding in zip(batch, encoder.embed([gist(done[index]) for index in batch]), strict=True):
            done[index] = replace(done[index], embedding=embedding)
    return done


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(model, "onnx/model.onnx")
        return Path(hf_hub_download(model, "tokenizer.json")).parent
    except Exception as error:  # the client raises many kinds, from several HTTP libraries
        raise ValueError(f"The model {model} could not be downloaded: {error}") from error
