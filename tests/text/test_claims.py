import pytest

from cxreport.text.claims import Assertion, claims_of

LUNGS = {"Lung Opacity", "Lung Lesion", "Edema", "Consolidation", "Pneumonia", "Atelectasis"}


def test_an_assertion_has_its_side_and_its_doubt():
    claims = claims_of("There may be a left pleural effusion without pneumothorax.")
    assert claims.asserted == (Assertion("Pleural Effusion", "left", True),)
    assert claims.denied == ("Pneumothorax",)
    assert not claims.beyond


@pytest.mark.parametrize("sentence", ["The lungs are clear.", "The lungs are otherwise clear."])
def test_a_blanket_denies_every_disease_of_the_lungs(sentence):
    assert set(claims_of(sentence).denied) == LUNGS


@pytest.mark.parametrize("sentence", ["No acute disease.", "Normal chest.", "Otherwise normal chest."])
def test_passing_the_chest_denies_its_heart_and_ribs_too(sentence):
    claims = claims_of(sentence)
    assert claims.all_clear
    assert set(claims.denied) >= LUNGS | {"Cardiomegaly", "Fracture", "Pneumothorax"}


@pytest.mark.parametrize(
    "sentence",
    [
        "Heart size and mediastinal contours are within normal limits.",
        "no focal consolidation pleural effusion or pneumothorax is seen .",
        "No nodule or mass.",
        "The heart is enlarged and the aorta is tortuous.",
        "Bilateral pleural effusions are present.",
        "There are degenerative changes of the spine.",
        "Frontal and lateral views of the chest show clear lungs.",
    ],
)
def test_a_plain_sentence_holds_nothing_beyond_its_claims(sentence):
    assert not claims_of(sentence).beyond


@pytest.mark.parametrize(
    "sentence",
    [
        "The heart is mildly enlarged.",
        "There is a small left effusion.",
        "No large effusion.",
        "There is an opacity in the right upper lobe.",
        "There is a 4 mm granuloma.",
        "There is scarring.",
        "A pacemaker is present.",
        "There are pleural effusions.",
        "Cardiomegaly with a dislocated shoulder.",
        "The heart and trachea are normal.",
        "Stable cardiomegaly.",
        "No new effusion.",
        "Pneumonia, CT is advised.",
        "Pneumothorax was discussed with Dr ___.",
        "There is XXXX atelectasis.",
        "There is a <unk> effusion.",
        "There is no effusion or.",
        "The heart is normal normal.",
        "No pneumothorax or pneumothorax.",
        "Cardiomegaly, the heart is normal.",
        "The lungs are otherwise clear.",
        "The trachea is central.",
        "",
    ],
)
def test_anything_else_is_beyond_its_claims(sentence):
    assert claims_of(sentence).beyond
