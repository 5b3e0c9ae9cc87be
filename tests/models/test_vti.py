import pytest
import torch
from torch import distributions
from toy_reports import INPUTS, TARGETS, toy_model

from cxreport.models.vti import Gaussian, annealed, kl_divergence
from cxreport.text.vocabulary import PAD, START


def normal(gaussian):
    return distributions.Normal(gaussian.mean, gaussian.log_variance.exp().sqrt())


def test_the_kl_term_matches_torch_distributions():
    torch.manual_seed(0)
    q, p = Gaussian.of(torch.randn(5, 16)), Gaussian.of(torch.randn(5, 16))
    torch.testing.assert_close(kl_divergence(q, p), distributions.kl_divergence(normal(q), normal(p)).sum(1))


def test_topics_have_the_mean_and_variance_of_their_distribution():
    torch.manual_seed(0)
    topics = Gaussian(torch.tensor([[3.0]]), torch.tensor([[4.0]]).log()).topics(torch.randn(1, 20_000, 1))
    assert (topics.mean().item(), topics.var().item()) == pytest.approx((3, 4), rel=0.03)


def test_beta_rises_holds_and_starts_again():
    assert [annealed(epoch, cycle_epochs=4) for epoch in range(6)] == [0, 0.5, 1, 1, 0, 0.5]


def test_beta_weighs_the_kl_term_in_the_loss():
    model = toy_model("vti", beta=0.5, cycle_epochs=2).train()

    def terms(epoch):
        torch.manual_seed(0)
        return model.loss(INPUTS, TARGETS, epoch)

    assert (terms(1)["loss"] - terms(0)["loss"]).item() == pytest.approx(terms(1)["kl"].item() / 2, rel=1e-4)


def test_more_samples_steady_the_elbo_without_moving_it():
    def estimates(samples):
        model = toy_model("vti", training_samples=samples)
        return torch.stack([model.loss(INPUTS, TARGETS, 1)["nll"] for _ in range(12)])

    one, many = estimates(1), estimates(25)
    assert many.std() < one.std() / 2
    assert abs(many.mean() - one.mean()) < one.std()


def test_teacher_forcing_and_writing_word_by_word_are_one_network():
    model = toy_model("vti")
    generator, seen = model.generator, model.projection(INPUTS)
    plan, words, *_ = model.slots.given(torch.zeros(3, len(model.slots), model.settings.size), TARGETS)
    state = generator.start(torch.randn(len(words), model.settings.size), plan.study)
    forced, _, _ = generator(seen, words, state)
    sight, last = generator.look(seen, len(words)), torch.full_like(plan.study, START)
    for position, word in enumerate(words.T):
        logits, state = generator.step(sight, last, state)
        stepped = logits.log_softmax(1)[range(len(word)), word] * (word != PAD)
        torch.testing.assert_close(forced[:, position], stepped)
        last = word


def test_attention_follows_equations_10_and_11():
    model = toy_model("vti")
    generator, seen, hidden = model.generator, model.projection(INPUTS), torch.randn(3, model.settings.size)
    attended, _ = generator.attend(generator.look(seen, 2), hidden, torch.tensor([0, 1, 1]))
    regions = seen.regions[1, 0]  # the second study has one view
    alpha = generator.energy((generator.keys(regions) + generator.query(hidden[2])).tanh()).softmax(0)
    torch.testing.assert_close(attended[2], (alpha * regions).sum(0))


def test_after_training_the_latent_units_are_active_and_topics_alone_vary_the_report():
    model = toy_model("vti", top_k=1).train()
    # Three reports for one image: only the topics can tell them apart.
    inputs = INPUTS._make(part[[0, 0, 0]] for part in INPUTS)
    optimiser = torch.optim.Adam(model.parameters(), 0.02, fused=True)
    for step in range(60):
        optimiser.zero_grad()
        model.loss(inputs, TARGETS, epoch=step / 15)["loss"].backward()
        optimiser.step()
    terms = model.eval().loss(inputs, TARGETS, epoch=4)
    assert terms["active_units"] >= 2
    assert terms["kl"] > 0.5
    assert len({tuple(variant) for variant in model.variants(inputs, 8, seed=0)[0]}) > 1
