"""Make new sentences like given ones, by having a masked language model rewrite a few words at a time.

No raw news may be shared, and a fast entity model knows only the words that it has seen. The language model
has read much news, so its rewordings of KLUE's sentences bring in that vocabulary.
"""

import argparse
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import torch
from entity_corpora import test_shingles
from sample_raw import sentences, shingles
from spacy.util import minibatch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from spacy_crf_ko.formats import Record, write_records

START_CHANCE = 0.35  # that a word begins a stretch to rewrite
LONGEST = 3  # pieces in a stretch
ROUNDS = 3  # of rewriting, each of which gives a sentence. After more, it turns to nonsense.
TEMPERATURES = (0.9, 0.6)  # of a first draft of a stretch, and of a revision in its whole context
LEAST_SHARE = 0.005  # of the likeliest piece's probability, for a piece to be drawn
BATCH = 1024
USABLE = re.compile(r"▁?(?:[가-힣]+|[A-Z]+|\d+%?|[,.·%()'\"美中日北韓英]?)")


class Rewriter:
    """Holds a RoBERTa-like masked language model whose pieces mark the start of a word with ▁."""

    def __init__(self, name: str, device: str) -> None:
        self.device = device
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForMaskedLM.from_pretrained(name, dtype=torch.bfloat16).to(device).eval()
        pieces = self.tokenizer.convert_ids_to_tokens(list(range(self.model.config.vocab_size)))
        self.opens_word = torch.tensor([piece.startswith("▁") for piece in pieces], device=device)
        self.unusable = torch.tensor([not USABLE.fullmatch(piece) for piece in pieces], device=device)

    def rewritten(self, ids: Tensor, present: Tensor) -> Tensor:
        """(B, T) pieces, with some stretches drawn anew from left to right. A sentence's end stays."""
        opens = self.opens_word[ids] & (torch.rand(ids.shape, device=self.device) < START_CHANCE)
        lengths = torch.randint(1, LONGEST + 1, ids.shape, device=self.device) * opens
        steps = torch.full_like(ids, -1)  # at which each piece is drawn
        for step in reversed(range(LONGEST)):
            steps[lengths.roll(step, 1) > step] = step
        places = torch.arange(ids.shape[1], device=self.device)
        steps[(places == 0) | (places >= present.sum(1, keepdim=True) - 3)] = -1
        ids = ids.masked_fill(steps >= 0, self.tokenizer.mask_token_id)
        for temperature, step in product(TEMPERATURES, range(LONGEST)):
            ids[steps == step] = self.tokenizer.mask_token_id
            hidden = self.model.base_model(ids, present)[0][steps == step]
            scores = self.model.lm_head(hidden).float() / temperature
            scores[:, self.unusable | (~self.opens_word & (step == 0))] = -torch.inf
            odds = (scores - scores.amax(1, keepdim=True)).exp()
            ids[steps == step] = (odds * (odds > LEAST_SHARE)).multinomial(1)[:, 0]
        return ids

    @torch.inference_mode()
    def chains(self, texts: list[str]) -> Iterator[str]:
        """`ROUNDS` rewordings of each text, each further from it than the one before."""
        lengths = list(map(len, self.tokenizer(texts)["input_ids"]))
        for batch in minibatch([text for _, text in sorted(zip(lengths, texts, strict=True))], BATCH):
            encoded = self.tokenizer(batch, padding=True, return_tensors="pt").to(self.device)
            ids = encoded["input_ids"]
            for _ in range(ROUNDS):
                ids = self.rewritten(ids, encoded["attention_mask"])
                yield from self.tokenizer.batch_decode(ids.tolist(), skip_special_tokens=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("seeds", type=Path, help="a corpus of sentences to start from")
    options.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    options.add_argument("--encoder", required=True, help="XLM-RoBERTa, by name or folder")
    options.add_argument("--gpu-id", type=int, default=-1)
    options.add_argument("--output", type=Path, required=True)
    args = options.parse_args()

    torch.manual_seed(0)
    rewriter = Rewriter(args.encoder, "cpu" if args.gpu_id < 0 else f"cuda:{args.gpu_id}")
    texts = dict.fromkeys(" ".join(text.split()) for text in rewriter.chains(sentences(args.seeds)))
    forbidden = test_shingles(args.data)
    write_records([Record(text) for text in texts if forbidden.isdisjoint(shingles(text))], args.output)


if __name__ == "__main__":
    main()
