"""The contract, for every model. What needs the trainer is in tests/training."""

import pytest
import torch
from toy_reports import INPUTS, REGIONS, TARGETS, VOCABULARY, WIDTH, toy_model

from cxreport import params
from cxreport.errors import CxreportError
from cxreport.models.catalog import MODELS, build_model
from cxreport.models.contract import FINDINGS, Inputs, Targets
from cxreport.models.settings import ModelsSettings
from cxreport.models.word_decoder import WordDecoder
from cxreport.text.vocabulary import END, PAD, START, UNKNOWN


@pytest.fixture(params=MODELS)
def model(request):
    return toy_model(request.param)


def alone(study):
    """One study, with no padding."""
    features, views, indication = (part[study] for part in INPUTS)
    return Inputs(features[None, views > 0], views[None, views > 0], indication[None, indication != PAD])


@torch.no_grad()
def favour(model, words, by):
    for module in model.modules():
        if isinstance(module, WordDecoder):
            module.output.bias[words] += by


def test_every_model_has_settings():
    assert {"grounded", *MODELS} == set(ModelsSettings.model_fields)


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(CxreportError, match="vti, orthogonal"):
        build_model("vit", ModelsSettings(), VOCABULARY, WIDTH, REGIONS)


def test_padding_and_neighbours_change_no_report_and_no_variant(model):
    assert model.write(INPUTS) == [model.write(alone(study))[0] for study in range(3)]
    assert model.variants(INPUTS, 2, 7) == [model.variants(alone(study), 2, 7)[0] for study in range(3)]


def test_a_model_that_reads_the_indication_says_so(model):
    silent = INPUTS._replace(indication=torch.full_like(INPUTS.indication, PAD))
    given, without = (model.read(inputs, TARGETS).log_probabilities for inputs in (INPUTS, silent))
    assert model.reads_indication != torch.equal(given, without)


def test_variants_follow_their_seed(model):
    first, second, third = model.variants(alone(0), 3, seed=1)[0]
    assert first != second != third
    assert model.variants(alone(0), 3, seed=2)[0] != [first, second, third]


def test_reports_hold_only_real_words_once_and_in_section_order_whatever_the_network_wants(model):
    favour(model, [PAD, START, END, UNKNOWN, 4], by=12)
    for report in [*model.write(INPUTS), *model.variants(INPUTS, 4, seed=0)[0]]:
        sentences = [sentence.words for sentence in report]
        assert sentences and all(sentences)
        assert len(set(sentences)) == len(sentences)
        assert all(UNKNOWN < word < len(VOCABULARY) for words in sentences for word in words)
        assert report == sorted(report, key=lambda sentence: sentence.section)


def test_reading_covers_the_real_words_and_views_only(model):
    features = INPUTS.features.clone().requires_grad_()
    log_probabilities, attention = model.read(INPUTS._replace(features=features), TARGETS)
    real = TARGETS.words != PAD
    assert torch.equal(log_probabilities < 0, real)
    (gradient,) = torch.autograd.grad(log_probabilities[0, 0].sum(), features)
    assert gradient.abs().sum((2, 3)).gt(0).tolist() == [[True, True, False], [False] * 3, [False] * 3]
    if attention is not None:
        torch.testing.assert_close(attention.sum((3, 4)), real.float())
        assert not attention[1, :, :, 1:].any()


@pytest.mark.parametrize("name", ["vti", "orthogonal"])
def test_the_probabilities_of_all_next_words_sum_to_one(name):
    count = len(VOCABULARY) - 1
    words = torch.tensor([[[4, 5, word]] for word in range(1, count + 1)])
    inputs = Inputs(*(part[:1].repeat_interleave(count, dim=0) for part in INPUTS))
    model = toy_model(name, cue_weight=0)
    favour(model, [PAD], by=-50)
    reading = model.read(inputs, Targets(words, torch.full((count, 1), FINDINGS), torch.ones(count)))
    assert reading.log_probabilities[:, 0, 2].exp().sum().item() == pytest.approx(1, abs=1e-5)


def test_every_parameter_gets_a_finite_gradient_in_mixed_precision(model):
    losses = [lambda: model.loss(INPUTS, TARGETS, epoch=0.0)]
    if model.pretraining_epochs:
        losses.append(lambda: model.pretraining_loss(INPUTS, TARGETS))
    for loss in losses:
        with torch.autocast("cpu", torch.bfloat16):
            value = loss()["loss"]
        assert all(part.isfinite().all() for part in torch.autograd.grad(value, list(model.parameters())))


def test_a_study_counts_in_the_loss_by_its_weight(model):
    def loss(*weights):
        torch.manual_seed(0)
        return model.loss(INPUTS, TARGETS._replace(weights=torch.tensor(weights)), epoch=0.5)["loss"].item()

    assert loss(3.0, 1.0, 0.0) == pytest.approx(3 * loss(1.0, 0.0, 0.0) + loss(0.0, 1.0, 0.0), rel=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_the_paper_profile_builds_a_model_that_learns_from_every_layer(name):
    paper = params.overlay(params.Params(), params.profile("paper")).models.of(name)
    model = toy_model(name, **paper.model_dump(exclude={"size", "attention_size", "sentence_words"})).train()
    model.loss(INPUTS, TARGETS, epoch=1.0)["loss"].backward()
    assert [name for name, parameter in model.named_parameters() if parameter.grad is None] == []
