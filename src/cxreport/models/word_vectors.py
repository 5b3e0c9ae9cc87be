"""Reads pretrained word vectors, such as BioWordVec, in word2vec's text or binary format."""

from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cxreport.errors import CxreportError

LONGEST_HEADER = 64


def read_word_vectors(
    file: Path, vocabulary: Sequence[str], width: int
) -> tuple[list[int], NDArray[np.float32]]:
    """The ids of the words that the file has, and their vectors. It is streamed, as it may be huge."""
    ids = {word.encode(): index for index, word in enumerate(vocabulary)}
    found = {}
    try:
        with file.open("rb") as stream:
            _, stored_width = map(int, stream.readline(LONGEST_HEADER).split())
            if stored_width != width:
                raise CxreportError(f"{file} has vectors of {stored_width} numbers. Set word_size to that.")
            binary = file.suffix.lower() == ".bin"
            for word, numbers in _binary_entries(stream, width) if binary else _text_entries(stream):
                if word in ids:
                    vector = (
                        np.frombuffer(numbers, "<f4") if binary else np.array(numbers.split(), np.float32)
                    )
                    found[ids[word]] = np.asarray_chkfinite(vector.reshape(width))
    except OSError as error:
        raise CxreportError(
            f"Cannot read {file}: {error.strerror}. Mend the setting word_vectors."
        ) from error
    except ValueError as error:
        raise CxreportError(
            f"{file} is cut short or is not in word2vec's format, which opens with the number of words and "
            "their width. Give a whole, uncompressed file, named .bin if it is binary."
        ) from error
    if not found:
        raise CxreportError(f"{file} has none of the reports' words. Give vectors for lower-case words.")
    return list(found), np.stack(list(found.values()))


def _text_entries(stream: BufferedReader) -> Iterator[tuple[bytes, bytes]]:
    for line in stream:
        word, _, numbers = line.replace(b"\t", b" ", 1).partition(b" ")
        yield word, numbers


def _binary_entries(stream: BufferedReader, width: int) -> Iterator[tuple[bytes, bytes]]:
    """An entry is a word, a space and raw floats. Some writers add a line break."""
    word = bytearray()
    while letter := stream.read(1):
        if letter == b" ":
            yield bytes(word).lstrip(b"\n"), stream.read(4 * width)
            word.clear()
        else:
            word += letter
