"""Consistency across a document: edges between distant positions, by unrolled mean-field steps.

The model adds affinity[s, t] * compatibility[y[s], y[t]] to a chain's score, for each pair of positions.
It is approximated by the chain alone with changed emissions. A step computes the chain's marginals exactly
and gives each position what its distant neighbours expect. The steps are differentiable (CRF-as-RNN).
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from spacy_crf_ko.crf.layer import CRF, checked_mask


class _MeanField(nn.Module):
    def __init__(self, crf: CRF, steps: int, strength: float) -> None:
        super().__init__()
        self.crf, self.steps = crf, steps
        self.compatibility = nn.Parameter(strength * torch.eye(crf.num_tags))

    def _refine(self, emissions: Tensor, mask: Tensor, gather: Callable[[Tensor], Tensor]) -> Tensor:
        """Run the mean-field steps. `gather` multiplies (B, T, K) marginals by the affinities."""
        refined = emissions
        for _ in range(self.steps):
            neighbours = gather(self.crf.marginals(refined, mask))
            refined = emissions + neighbours @ ((self.compatibility + self.compatibility.T) / 2).to(
                neighbours.dtype
            )
        return refined


class SkipChainCRF(_MeanField):
    """Links the positions of a row that share a key, such as the id of a name. Linear in the length.

    Among n such positions each affinity is 1 / (n - 1). `compatibility` starts as strength * identity.
    """

    def __init__(self, crf: CRF, steps: int = 3, strength: float = 1.0) -> None:
        super().__init__(crf, steps, strength)

    def forward(self, emissions: Tensor, keys: Tensor, mask: Tensor | None = None) -> Tensor:
        """Emissions (B, T, K) for any method of `crf`. `keys` are (B, T) integers; negative for none."""
        mask = checked_mask(emissions, mask, self.crf.num_tags)
        if keys.shape != mask.shape or keys.is_floating_point():
            raise ValueError(f"keys must be integers of shape {tuple(mask.shape)}.")
        keys = keys.long().masked_fill(~mask, -1).contiguous()
        ordered = keys.sort(1).values
        group = torch.searchsorted(ordered, keys)
        others = torch.searchsorted(ordered, keys, right=True) - group - 1
        index, linked = group[..., None].expand_as(emissions), ((keys >= 0) & (others > 0))[..., None]

        def gather(marginals: Tensor) -> Tensor:
            totals = torch.zeros_like(marginals).scatter_add(1, index, marginals).gather(1, index)
            return (totals - marginals) * linked / others[..., None].clamp(min=1)

        return self._refine(emissions, mask, gather)


class GaussianCRF(_MeanField):
    """Links every two positions of a row by a Gaussian kernel on their features. Quadratic in the length.

    The kernel is exp(-|(f[s] - f[t]) / bandwidth|^2 / 2), with a learned bandwidth for each feature. An
    affinity is that, divided by the root of both positions' totals, each counted as at least 1.
    """

    def __init__(
        self, crf: CRF, num_features: int, steps: int = 3, strength: float = 1.0, bandwidth: float = 1.0
    ) -> None:
        super().__init__(crf, steps, strength)
        self.log_bandwidth = nn.Parameter(torch.full((num_features,), float(bandwidth)).log())

    def forward(self, emissions: Tensor, features: Tensor, mask: Tensor | None = None) -> Tensor:
        """Emissions (B, T, K) for any method of `crf`. `features` are (B, T, num_features)."""
        mask = checked_mask(emissions, mask, self.crf.num_tags)
        if features.shape != (shape := (*mask.shape, len(self.log_bandwidth))):
            raise ValueError(f"features must have shape {shape}, not {tuple(features.shape)}.")
        # In float64, since the expansion of |a - b|^2 cancels badly for features as large as positions.
        wide = torch.float32 if features.device.type == "mps" else torch.float64
        points = features.masked_fill(~mask[..., None], 0).to(wide) / self.log_bandwidth.exp()
        halves = points.square().sum(2) / 2
        exponents = (points @ points.mT - halves[:, :, None] - halves[:, None]).to(self.log_bandwidth.dtype)
        apart = ~torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
        kernel = exponents.clamp(-50, 0).exp() * (mask[:, :, None] & mask[:, None] & apart)
        scale = kernel.sum(2, keepdim=True).clamp(min=1).rsqrt()
        return self._refine(
            emissions, mask, lambda marginals: scale * (kernel.to(marginals.dtype) @ (scale * marginals))
        )
