import pytest

from cxreport.text.entities import entities_of


@pytest.mark.parametrize(
    ("one", "other", "entity"),
    [
        ("acute pneumonia", "there are pneumonias", "pneumonia"),
        ("patchy opacities are seen", "a faint opacity at the base", "opacity"),
        ("the heart is enlarged", "mild cardiomegaly", "Cardiomegaly"),
        ("blunting by a left effusion", "left pleural effusion", "Pleural Effusion, left"),
    ],
)
def test_two_wordings_of_one_thing_share_an_entity(one, other, entity):
    assert entity in set(entities_of(one.split())) & set(entities_of(other.split()))


def test_a_denied_thing_is_another_entity():
    assert entities_of(["no", "pleural", "effusion", "or", "mass"]) == ["no effusion", "no mass"]


def test_numbers_placeholders_and_small_words_are_no_entities():
    assert entities_of(["there", "is", "a", "12", "xxxx", ","]) == []
