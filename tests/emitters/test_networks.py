import copy

import numpy as np
import pytest
import torch
from thinc.api import Adam
from torch.nn import functional as F

from spacy_crf_ko.emitters.networks import CNN, BiLSTM, drop
from spacy_crf_ko.emitters.torch_shim import MasterAdamW

OFFSETS = np.array([0, 7, 7, 8, 30, 33])


def each_sequence(function, vectors):
    return torch.cat([function(part) for part in vectors.split(np.diff(OFFSETS).tolist()) if len(part)])


def test_cnn_is_torchs_dilated_convolution_of_each_sequence():
    cnn, vectors = CNN(6, 5), torch.randn(33, 6)

    def convolve(part):
        for dilation, layer in zip([1, 2, 4, 8, 1], cnn.layers, strict=True):
            kernel = layer.weight.view(6, 3, 6).transpose(1, 2)
            normed = F.layer_norm(part, (6,)).T
            part = part + F.conv1d(normed, kernel, layer.bias, padding=dilation, dilation=dilation).relu().T
        return F.layer_norm(part, (6,))

    torch.testing.assert_close(cnn(vectors, OFFSETS, 0.0), each_sequence(convolve, vectors))


@pytest.mark.parametrize("padded_size", [10, 1000])
def test_bilstm_is_torchs_bidirectional_lstm_of_each_sequence(padded_size):
    ours, vectors = BiLSTM(6, 1), torch.randn(33, 6)
    ours.PADDED_SIZE = padded_size
    theirs = torch.nn.LSTM(6, 3, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in ours.backwards[0].state_dict().items()}
    theirs.load_state_dict(ours.forwards[0].state_dict() | backwards)
    expected = each_sequence(lambda part: part + theirs(part)[0], vectors)
    torch.testing.assert_close(ours(vectors, OFFSETS, 0.0), expected)


def test_dropout_has_its_rate_in_every_column_and_keeps_the_mean():
    dropped = drop(torch.ones(20_000, 8), 0.25, training=True)
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([0.25] * 8, abs=0.02)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_steps_too_small_for_bfloat16_add_up_as_in_float32():
    coarse = torch.nn.Linear(2, 2, bias=False).bfloat16()
    torch.nn.init.ones_(coarse.weight)
    fine = copy.deepcopy(coarse).float()
    ours, theirs = MasterAdamW(coarse), torch.optim.AdamW(fine.parameters(), 5e-4, weight_decay=0.1)
    for _ in range(100):
        coarse.weight.grad, fine.weight.grad = torch.ones_like(coarse.weight), torch.ones_like(fine.weight)
        ours.step(Adam(1e-3, L2=0.1), learn_rate_factor=0.5)
        theirs.step()
    assert fine.weight.max() < 0.96
    assert torch.equal(coarse.weight, fine.weight.bfloat16())
