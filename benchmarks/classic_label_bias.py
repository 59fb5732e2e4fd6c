"""Label bias, after Lafferty, McCallum and Pereira (2001): python benchmarks/classic_label_bias.py

An automaton says "rib" or "rob", each half the time. A state gives its own letter 29 times in 32, and each
of the other three once. The MEMM picks its branch at the "r", and no later letter can move it back.
"""

import argparse

import numpy as np
import torch

from spacy_crf_ko.crf import CRF

PATHS = torch.tensor([[0, 1, 4], [2, 3, 4]])  # the branches share their last state
LETTERS = torch.tensor([0, 1, 0, 2, 3])  # each state's own: r, i, r, o, b


def sample(size: int) -> tuple[torch.Tensor, torch.Tensor]:
    states = PATHS[torch.randint(2, (size,))]
    letters = (1 + 28 * torch.eye(4))[LETTERS[states.flatten()]].multinomial(1).view(size, 3)
    return letters, states


def error(objective: str, seed: int) -> float:
    """The share of test words that are given the wrong branch."""
    torch.manual_seed(seed)
    (letters, states), (test_letters, test_states) = sample(2000), sample(500)
    allowed = np.zeros((5, 5), bool)
    allowed[PATHS[:, :-1], PATHS[:, 1:]] = True
    crf = CRF(5, constraints=(allowed, np.isin(range(5), [0, 2]), np.arange(5) == 4), objective=objective)
    weights = torch.zeros(4, 5, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights, *crf.parameters()], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = crf.loss(weights[letters], states)
        value.backward()
        return value

    optimizer.step(loss)
    return (crf.decode(weights[test_letters]) != test_states).any(1).float().mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    print("| Model | Error, % |\n|---|---|")
    for name, objective in [("CRF", "likelihood"), ("MEMM", "local")]:
        errors = [100 * error(objective, seed) for seed in seeds]
        print(f"| {name} | {np.mean(errors):.1f} ± {np.std(errors):.1f} |")


if __name__ == "__main__":
    main()
