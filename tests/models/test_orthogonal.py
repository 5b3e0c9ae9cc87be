import itertools

import pytest
import torch
from toy_reports import INPUTS, TARGETS, toy_model

from cxreport.models.orthogonal import orthogonal_to


def cosines_with_the_earlier_mean(states):
    return torch.stack(
        [torch.cosine_similarity(states[:, t], states[:, :t].mean(1)) for t in range(1, states.size(1))]
    )


def test_each_state_is_orthogonal_to_the_mean_of_the_earlier_ones():
    assert cosines_with_the_earlier_mean(toy_model("orthogonal").sentence_states(INPUTS)).abs().max() < 1e-5


def test_without_the_switch_states_lean_on_the_earlier_ones():
    states = toy_model("orthogonal", orthogonal_states=False).sentence_states(INPUTS)
    assert cosines_with_the_earlier_mean(states).mean() > 0.2


def test_only_the_part_along_the_mean_is_removed():
    state = torch.tensor([3.0, 4.0])
    assert orthogonal_to(state, torch.tensor([2.0, 0.0])).tolist() == [0, 4]
    assert orthogonal_to(state, torch.zeros(2)).tolist() == [3, 4]


@pytest.mark.parametrize(("content", "continuity"), list(itertools.product([False, True], repeat=2)))
def test_the_indication_acts_through_either_gate_and_no_switch_leaves_idle_weights(content, continuity):
    model = toy_model("orthogonal", content_selection=content, topical_continuity=continuity)
    silent = INPUTS._replace(indication=INPUTS.indication[:, :0])
    changed = not torch.allclose(model.sentence_states(INPUTS), model.sentence_states(silent), atol=1e-6)
    assert changed == model.reads_indication == (content or continuity)
    model.loss(INPUTS, TARGETS, 0)["loss"].backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_the_order_of_the_views_does_not_matter():
    model = toy_model("orthogonal")
    turned = INPUTS._replace(features=INPUTS.features.flip(1), views=INPUTS.views.flip(1))
    torch.testing.assert_close(model.sentence_states(turned), model.sentence_states(INPUTS))


def test_pretraining_learns_to_recall_the_entities_and_leaves_the_decoder_alone():
    model = toy_model("orthogonal")
    before, decoder = model.pretraining_loss(INPUTS, TARGETS), model.decoder.gru.weight_hh.clone()
    optimiser = torch.optim.Adam(model.parameters(), 0.02, fused=True)
    for _ in range(30):
        optimiser.zero_grad()
        (terms := model.pretraining_loss(INPUTS, TARGETS))["loss"].backward()
        optimiser.step()
    assert before["recalled"] < terms["recalled"] == terms["wanted"]
    assert torch.equal(model.decoder.gru.weight_hh, decoder)
