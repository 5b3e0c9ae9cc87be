import pytest
from bundles import sealed
from evidence import NORMAL, evidence_of, findings, misread, reports

from cxreport.errors import CxreportError
from cxreport.registry import promotion
from cxreport.registry.registry import Registry
from cxreport.registry.settings import PromoteSettings

SETTINGS = PromoteSettings()
TRUTH = findings()


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "registry")


def version(registry, mistakes, synthetic=False, name="vti"):
    """A model that misreads that share of the findings, or with None, one that writes a constant report."""
    folder = registry.root.parent / f"{mistakes}-{synthetic}"
    drafts = [NORMAL] * len(TRUTH) if mistakes is None else reports(misread(TRUTH, mistakes))
    evidence_of(drafts, reports(TRUTH)).save(folder / "evidence")
    return registry.add(sealed(folder / "bundle", name, folder.name.encode(), synthetic), folder / "evidence")


def test_the_best_that_passes_becomes_champion_and_a_rerun_changes_nothing(registry):
    candidates = [version(registry, mistakes) for mistakes in (None, 0.02, 0.1)]
    promotion.promote_the_best(registry, candidates, SETTINGS)
    events = registry.history.events()
    promotion.promote_the_best(registry, candidates, SETTINGS)
    assert registry.champion() == candidates[1]
    assert registry.history.events() == events


def test_a_rerun_does_not_undo_a_choice_made_by_hand(registry):
    candidates = [version(registry, mistakes) for mistakes in (0.02, None)]
    promotion.promote_the_best(registry, candidates, SETTINGS)
    promotion.force(registry, candidates[1], "for a demonstration")
    promotion.promote_the_best(registry, candidates, SETTINGS)
    assert registry.champion() == candidates[1]


def test_a_worse_model_leaves_the_champion_in_place(registry):
    good, worse = version(registry, 0.02), version(registry, 0.15)
    promotion.promote(registry, good, SETTINGS)
    promotion.promote_the_best(registry, [worse], SETTINGS)
    with pytest.raises(CxreportError, match=r"(?s)the champion's.*promote 2 --force"):
        promotion.promote(registry, worse, SETTINGS)
    assert registry.champion() == good


def test_real_data_ends_a_phantom_models_reign_even_if_nothing_replaces_it(registry):
    promotion.promote_the_best(registry, [version(registry, 0.02, synthetic=True)], SETTINGS)
    promotion.promote_the_best(registry, [version(registry, None)], SETTINGS)
    with pytest.raises(CxreportError, match=r"(?s)collapsed to 1 distinct.*promote --force"):
        registry.serving()


def test_a_phantom_model_never_replaces_a_real_one(registry):
    real = version(registry, 0.1)
    promotion.promote_the_best(registry, [real], SETTINGS)
    promotion.promote_the_best(registry, [version(registry, 0.0, synthetic=True)], SETTINGS)
    assert registry.champion() == real


@pytest.fixture
def phantom(registry):
    """A former champion, retired by a real model that the gate refused."""
    phantom = version(registry, 0.02, synthetic=True, name="grounded")
    promotion.promote_the_best(registry, [phantom], SETTINGS)
    promotion.promote_the_best(registry, [version(registry, None)], SETTINGS)
    return phantom


@pytest.mark.parametrize(
    "comeback",
    [
        lambda registry, phantom: promotion.promote(registry, phantom, SETTINGS),
        lambda registry, phantom: promotion.force(registry, phantom, "it scores best"),
        lambda registry, phantom: registry.deploy(str(phantom.number)),
    ],
    ids=["promote", "force", "deploy"],
)
def test_a_retired_phantom_model_has_no_way_back(registry, phantom, comeback):
    with pytest.raises(CxreportError, match="retired version 1"):
        comeback(registry, phantom)
    promotion.promote_the_best(registry, [phantom], SETTINGS)
    assert registry.champion() is registry.deployed() is None


def test_the_strongest_model_is_a_real_one_though_a_retired_one_scores_better(registry, phantom):
    assert promotion.strongest(registry, [phantom.model, "vti"], SETTINGS).model == "vti"


def test_the_reasons_for_no_champion_leave_out_the_retired_phantom_models(registry, phantom):
    assert "version 2 (vti)" in registry.why_no_champion()
    assert phantom.model not in registry.why_no_champion()


def test_a_rollback_never_returns_from_a_real_model_to_a_retired_phantom_one(registry):
    for synthetic in (True, False):
        promotion.promote_the_best(registry, [version(registry, 0.02, synthetic)], SETTINGS)
        real = registry.deploy()
    with pytest.raises(CxreportError, match="retired"):
        registry.rollback()
    assert registry.serving() == real
