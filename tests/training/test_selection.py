from hypothesis import given
from hypothesis import strategies as st

from cxreport.training.selection import Standing, chosen, epochs_without_gain


def epochs(*pairs):
    return [Standing(score, loss) for score, loss in pairs]


def test_the_clinical_score_beats_a_slightly_lower_loss():
    assert chosen(epochs((0.10, 50), (0.25, 49), (0.20, 47), (0.15, 48))) == 1


def test_a_lucky_score_from_early_babble_is_dropped():
    assert chosen(epochs((0.30, 120), (0.05, 60), (0.12, 52))) == 2


def test_the_loss_decides_while_every_score_is_zero():
    assert chosen(epochs((0, 52), (0, 50), (0, 51))) == 1


def test_a_falling_loss_keeps_training_going_through_a_dip_in_the_score():
    assert epochs_without_gain(epochs((0.25, 50), (0.1, 49), (0.1, 48))) == 0


def test_a_rising_score_keeps_training_going_past_the_lowest_loss():
    assert epochs_without_gain(epochs((0.1, 48), (0.1, 49), (0.2, 50), (0.1, 51))) == 1


@given(st.lists(st.builds(Standing, st.floats(0, 1), st.floats(0, 100)), min_size=2))
def test_an_epoch_that_was_passed_over_is_never_chosen_later(history):
    assert chosen(history) in (chosen(history[:-1]), len(history) - 1)
