"""A judge that runs in this process. It generates nothing: it scores each grade's name."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._core import require
from ..pretrained._source import Source, enough_memory, load_whole, on_best_device
from ._prompt import Prompt
from ._replies import NO_GRADE, Verdict

_MAX_TOKENS = 4096
#: No cell is cut shorter than this, lest a number or a date become another.
_LEAST_LETTERS = 30
#: A model that gives all the grades together less than this would have said something else.
_LEAST_CHANCE = 1e-3


class LocalModel:
    """A sequence-to-sequence model such as FLAN-T5, or a chat model."""

    def __init__(self, source: Source, dtype: str, grades: Sequence[str]) -> None:
        self._source = source
        self._tokenizer, self._network = source.load(lambda *a, **k: _load(dtype, *a, **k), dtype)
        config = self._network.config
        self._has_encoder = config.is_encoder_decoder
        self._is_chat = not self._has_encoder and self._tokenizer.chat_template is not None
        positions = getattr(config, "max_position_embeddings", _MAX_TOKENS)
        self._limit = min(self._tokenizer.model_max_length, positions, _MAX_TOKENS)
        self._n_grades = len(grades)
        self._spellings = self._spelt(grades)

    def ask(self, prompts: Sequence[Prompt], keep: Callable[[dict[int, Verdict]], None]) -> None:
        """Call ``keep`` with each batch of verdicts, by position."""
        torch = require("torch", "models")
        by_length = sorted(range(len(prompts)), key=lambda at: -prompts[at].n_letters)
        start = 0
        while start < len(prompts):
            # A decoder's prompts would need padding on the left, which not all can take.
            size = max(1, 2000 // len(str(prompts[by_length[start]])) * self._has_encoder)
            batch = by_length[start : (start := start + size)]
            with torch.inference_mode(), enough_memory(self._source):
                chances = self._chances([self._tokens(prompts[at]) for at in batch])
            keep({at: self._verdict(row) for at, row in zip(batch, chances, strict=True)})

    def _spelt(self, grades: Sequence[str]) -> dict[tuple[int, ...], int]:
        """The rank that each way to spell a grade, in tokens, stands for."""
        space = "" if self._has_encoder or self._is_chat else " "
        spellings: dict[tuple[int, ...], int] = {}
        for rank, grade in enumerate(grades):
            for name in (grade, grade[:1].upper() + grade[1:], grade.lower()):
                tokens = tuple(self._tokenizer.encode(space + name, add_special_tokens=False))
                if spellings.setdefault(tokens, rank) != rank:
                    raise ValueError(
                        f"{self._source.name} cannot tell {grade!r} from "
                        f"{grades[spellings[tokens]]!r}. Choose a model that knows this script "
                        "with `judge=`."
                    )
        return spellings

    def _tokens(self, prompt: Prompt) -> list[int]:
        room = self._limit - max(map(len, self._spellings))
        while len(tokens := self._encoded(str(prompt))) > room:
            kept = int(prompt.n_letters * min(0.95, room / len(tokens)))
            if kept < sum(min(len(cell), _LEAST_LETTERS) for cell in prompt.cells.values()):
                raise ValueError(
                    f"The question and {len(prompt.cells)} cells do not fit in the {self._limit} "
                    f"tokens of {self._source.name}. Shorten `question=`, leave columns out with "
                    "`ignore=`, or choose another `judge=`."
                )
            prompt = prompt._replace(room=kept)
        return tokens

    def _encoded(self, text: str) -> list[int]:
        if self._is_chat:
            text = self._tokenizer.apply_chat_template(
                [{"role": "user", "content": text}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        elif not self._has_encoder:
            text += "\nAnswer:"
        return self._tokenizer.encode(text, add_special_tokens=not self._is_chat, verbose=False)

    def _chances(self, prompts: list[list[int]]) -> np.ndarray:
        """For each prompt and spelling, the chance that the reply begins so."""
        torch, network = require("torch", "models"), self._network
        tokens, mask = self._padded(prompts)
        if self._has_encoder:
            opening = torch.full_like(tokens[:, :1], network.config.decoder_start_token_id)
            first = network(tokens, attention_mask=mask, decoder_input_ids=opening, use_cache=True)
        else:
            first = network(tokens, use_cache=True, logits_to_keep=1)
        logarithms: dict[tuple[int, ...], Any] = {(): first.logits[:, -1].float().log_softmax(-1)}
        # One more pass, over the spellings' beginnings, gives all of their later tokens.
        if stems := sorted({spelling[:-1] for spelling in self._spellings} - {()}):
            again = torch.arange(len(prompts), device=network.device).repeat_interleave(len(stems))
            first.cache.reorder_cache(again)
            inputs = {"input_ids": self._padded(stems)[0].repeat(len(prompts), 1)}
            if self._has_encoder:
                inputs = {
                    "decoder_input_ids": inputs["input_ids"],
                    "encoder_outputs": (first.encoder_last_hidden_state[again],),
                    "attention_mask": mask[again],
                }
            later = network(**inputs, cache=first.cache).logits.float()
            later = later.log_softmax(-1).unflatten(0, (len(prompts), len(stems)))
            for at, stem in enumerate(stems):
                logarithms |= {stem[: n + 1]: later[:, at, n] for n in range(len(stem))}
        totals = [
            sum(logarithms[spelling[:n]][:, token] for n, token in enumerate(spelling))
            for spelling in self._spellings
        ]
        # Apple's graphics cards have no double precision.
        return np.exp(torch.stack(totals, 1).cpu().numpy().astype(float))

    def _padded(self, rows: Sequence[Sequence[int]]) -> tuple[Any, Any]:
        torch, width = require("torch", "models"), max(map(len, rows))
        tokens = [[*row, *[0] * (width - len(row))] for row in rows]
        mask = [[int(at < len(row)) for at in range(width)] for row in rows]
        device = self._network.device
        return torch.tensor(tokens, device=device), torch.tensor(mask, device=device)

    def _verdict(self, chances: np.ndarray) -> Verdict:
        own = dict(zip(self._spellings, chances, strict=True))
        # A reply that begins "1" and goes on to "10" is no vote for 1.
        for spelling in sorted(own, key=len, reverse=True):
            for shorter in own.keys() & {spelling[:n] for n in range(len(spelling))}:
                own[shorter] = max(0.0, own[shorter] - own[spelling])
        weights = np.bincount(list(self._spellings.values()), list(own.values()), self._n_grades)
        return (weights / weights.sum()).tolist() if weights.sum() >= _LEAST_CHANCE else NO_GRADE


def _load(dtype: str, name: str, **options: Any) -> tuple[Any, Any]:
    library = require("transformers", "models")
    has_encoder = library.AutoConfig.from_pretrained(name, **options).is_encoder_decoder
    kind = library.AutoModelForSeq2SeqLM if has_encoder else library.AutoModelForCausalLM
    network = on_best_device(load_whole(kind, name, dtype=dtype, **options))
    return library.AutoTokenizer.from_pretrained(name, **options), network
