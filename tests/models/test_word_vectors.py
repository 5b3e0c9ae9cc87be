import struct

import pytest
import torch
from toy_reports import VOCABULARY, toy_model

from cxreport.errors import CxreportError
from cxreport.models.word_vectors import read_word_vectors

ENTRIES = {"lungs": (1.0, 2.5), "café": (0.0, 0.0), "heart": (-2.0, 0.5)}
TEXT = "3 2\n" + "".join(f"{word} {a} {b} \n" for word, (a, b) in ENTRIES.items())


def binary(ending):
    return b"3 2\n" + b"".join(
        w.encode() + b" " + struct.pack("<2f", *v) + ending for w, v in ENTRIES.items()
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("words.vec", TEXT.encode()),
        ("words.txt", TEXT.replace("\n", "\r\n").encode()),
        ("words.vec.bin", binary(b"")),
        ("words.BIN", binary(b"\n")),
    ],
)
def test_each_format_gives_the_vectors_of_the_known_words(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    ids, vectors = read_word_vectors(tmp_path / name, ["heart", "rib", "lungs"], width=2)
    assert dict(zip(ids, vectors.tolist(), strict=True)) == {0: [-2, 0.5], 2: [1, 2.5]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"1 200\n", "200 numbers"),
        (b"heart 1 2\n", "word2vec's format"),
        (binary(b"")[:-3], "cut short"),
        (b"0 2\n", "none of the reports' words"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    if content:
        (tmp_path / "words.bin").write_bytes(content)
    with pytest.raises(CxreportError, match=message):
        read_word_vectors(tmp_path / "words.bin", ["heart"], width=2)


def test_a_model_starts_from_the_named_vectors(tmp_path):
    (tmp_path / "words.vec").write_text(TEXT, encoding="utf-8")
    model = toy_model("vti", word_size=2, word_vectors=str(tmp_path / "words.vec"))
    embedded = model.generator.embedding(torch.tensor(VOCABULARY.encode(["lungs", "heart"])))
    torch.testing.assert_close(embedded / embedded[0, 0], torch.tensor([[1, 2.5], [-2, 0.5]]))
