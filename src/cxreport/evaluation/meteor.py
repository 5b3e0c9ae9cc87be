"""METEOR 1.5, by the Java program that pycocoevalcap carries.

pycocoevalcap's own wrapper waits for ever on a line break or a dead Java, and keeps the per-study
counts to itself. So the program gets all the pairs in one go, and the counts are summed here.
"""

import gzip
import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import pyarrow as pa

from cxreport.errors import CxreportError
from cxreport.evaluation.bootstrap import Floats, Samples, Tally, ratio

Pair = tuple[str, str]
"""A reference and a draft, each a line of tokens."""

# METEOR 1.5's parameters for English, and its weights of exact, stem, synonym and paraphrase matches.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])

# The columns of a row of counts. Each but the chunks is a pair: the draft's, then the reference's.
_WORDS = slice(0, 2)
_FUNCTION_WORDS = slice(2, 4)
_MATCHES = slice(4, 20)  # for each stage, of content words and then of function words
_CHUNKS = 20
_MATCHED_WORDS = slice(21, 23)

_PROGRAM = files("pycocoevalcap") / "meteor"
_JAVA_OPTIONS = [
    "-Xmx2G",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # the optimising compiler takes more time here than it saves
    "-Dfile.encoding=UTF-8",
    "-Duser.language=en",
    "-Duser.country=US",
]
_LETTERS_ONLY = bytes(code if ord("a") <= code <= ord("z") else ord(" ") for code in range(256))


class MeteorUnavailable(CxreportError):
    pass


def count(pairs: Iterable[Pair]) -> dict[Pair, Floats]:
    if not shutil.which("java"):
        raise MeteorUnavailable("it needs Java; install one, as with `apt install default-jre-headless`")
    distinct = list(dict.fromkeys(pairs))
    lines = [" ||| ".join(["SCORE", *(text.replace("|||", " ") for text in pair)]) for pair in distinct]
    try:
        answer = _ask_java("\n".join(lines).encode(), seconds=300 + len(lines) / 10)
        counts = np.array(answer.split(), dtype=float).reshape(len(lines), _MATCHED_WORDS.stop)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        # Java's own message can quote a report, so it is not passed on.
        raise MeteorUnavailable("Java failed or stalled; check `java -version`") from error
    return dict(zip(distinct, counts, strict=True))


def _ask_java(questions: bytes, seconds: float) -> bytes:
    # Files and not pipes, so that Java never waits for a Python that is busy with the other metrics.
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.NamedTemporaryFile() as table,
    ):
        stdin.write(questions)
        stdin.seek(0)
        Path(table.name).write_bytes(gzip.compress(b"".join(_paraphrases(questions)), compresslevel=1))
        java = ["java", *_JAVA_OPTIONS, "-jar", str(_PROGRAM / "meteor-1.5.jar")]
        command = [*java, "-", "-", "-stdio", "-l", "en", "-norm", "-a", table.name]
        subprocess.run(
            command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, check=True, timeout=seconds
        )
        stdout.seek(0)
        return stdout.read()


def _paraphrases(text: bytes) -> Iterator[bytes]:
    """Those of METEOR's five million that use only the text's words. No other can match, and all load slowly.

    An entry is three lines: a probability, a phrase, and its paraphrase.
    """
    undotted = text.replace(b"..", b" ").replace(b".", b"")  # METEOR reads "U.S." as "us"
    words = {*_words(text.lower()), *_words(undotted.lower())}
    with io.BufferedReader(pa.input_stream(_PROGRAM / "data" / "paraphrase-en.gz"), 2**20) as lines:
        for phrase, entries in groupby(zip(lines, lines, lines, strict=True), key=itemgetter(1)):
            if words.issuperset(_words(phrase)):
                yield from (b"".join(entry) for entry in entries if words.issuperset(_words(entry[2])))


def _words(text: bytes) -> list[bytes]:
    return text.translate(_LETTERS_ONLY).split()


def tally(rows: Sequence[Floats]) -> Tally:
    counts = np.array(rows)
    whole = (counts[:, _MATCHED_WORDS] == counts[:, _WORDS]).all(axis=1) & (counts[:, _CHUNKS] == 1)
    counts[whole, _CHUNKS] = 0  # a draft that matches from end to end is not fragmented
    return Tally(counts, _scores)


def _scores(totals: Floats) -> Samples:
    kinds = np.array([_DELTA, 1 - _DELTA])
    matches = np.einsum("rsko,s,k->or", totals[:, _MATCHES].reshape(-1, 4, 2, 2), _STAGE_WEIGHTS, kinds)
    function_words = totals[:, _FUNCTION_WORDS]
    lengths = _DELTA * (totals[:, _WORDS] - function_words) + (1 - _DELTA) * function_words
    precision, recall = ratio(matches, lengths.T, undefined=0)
    mean = ratio(precision * recall, _ALPHA * precision + (1 - _ALPHA) * recall, undefined=0)
    fragmentation = ratio(totals[:, _CHUNKS], totals[:, _MATCHED_WORDS].mean(axis=1), undefined=0)
    return {"meteor": mean * (1 - _GAMMA * fragmentation**_BETA)}
