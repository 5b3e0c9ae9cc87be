from cxreport.text.encoding import encode_indication, read_sentences, training_sentences
from cxreport.text.scrub import scrub
from cxreport.text.settings import TextSettings
from cxreport.text.vocabulary import Vocabulary


def learnt(findings, impression, known, **settings):
    settings = TextSettings(**settings)
    sentences = training_sentences(
        read_sentences(findings, impression, settings), Vocabulary(known.split()), settings
    )
    return [" ".join(sentence.words) for sentence in sentences]


def test_a_long_report_keeps_its_impression():
    assert learnt("A. B. C. D.", "E.", "a b c d e", max_sentences=3) == ["a", "b", "e"]
    assert learnt("A.", "B. C. D. E.", "a b c d e", max_sentences=3) == ["a", "b", "c"]


def test_mending_never_makes_an_abnormal_report_normal():
    known, broken = "the of is small pneumothorax heart normal", "The XXXX of the pneumothorax is small."
    assert learnt(f"{broken} The heart is normal.", "", known)[0] == "the xxxx of the pneumothorax is small"
    assert learnt(broken, "Small pneumothorax.", known) == ["small pneumothorax"]


def test_mending_never_drops_a_rare_denial():
    report = learnt(
        "Resolved pneumothorax now.", "Normal.", "pneumothorax now normal", drop_comparisons=False
    )
    assert report[0].startswith("resolved")


def test_an_indication_gives_the_same_ids_scrubbed_or_not():
    vocabulary, text = Vocabulary(["cough", "since", "mr"]), "Mr. Roe, cough since 3/14/2021."
    for indication in (text, scrub(text)):
        assert encode_indication(indication, vocabulary, TextSettings()) == [6, 4, 5]
