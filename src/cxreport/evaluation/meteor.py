"""METEOR 1.5, by the Java program that pycocoevalcap carries.

pycocoevalcap's own wrapper waits for ever on a line break or a dead Java, and keeps the per-study
counts to itself. So the program gets all the pairs in one go, and the counts are summed here.
"""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from importlib.resources import files

import numpy as np

from cxreport.errors import CxreportError
from cxreport.evaluation.bootstrap import Floats, Samples, Tally, ratio

Pair = tuple[str, str]
"""A reference and a draft, each a line of tokens."""

# METEOR 1.5's parameters for English, and its weights of exact, stem, synonym and paraphrase matches.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_STAGE_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])
# A row of counts: [words, function words, 4 x (content, function matches)] x (draft, reference),
# then the chunks, then the matched words of (draft, reference).
_WORDS, _FUNCTION_WORDS, _MATCHES, _CHUNKS, _MATCHED_WORDS = (
    slice(2),
    slice(2, 4),
    slice(4, 20),
    20,
    slice(21, 23),
)
_JAVA_OPTIONS = [
    "-Xmx2G",
    "-XX:+UseSerialGC",
    "-Dfile.encoding=UTF-8",
    "-Duser.language=en",
    "-Duser.country=US",
]


class MeteorUnavailable(CxreportError):
    pass


def count(pairs: Iterable[Pair]) -> dict[Pair, Floats]:
    java = shutil.which("java")
    if not java:
        raise MeteorUnavailable("it needs Java; install one, as with `apt install default-jre-headless`")
    distinct = list(dict.fromkeys(pairs))
    jar = files("pycocoevalcap") / "meteor" / "meteor-1.5.jar"
    lines = (
        " ||| ".join(["SCORE", *(text.replace("|||", " ") for text in pair)]) + "\n" for pair in distinct
    )
    try:
        answer = subprocess.run(
            [java, *_JAVA_OPTIONS, "-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm"],
            input="".join(lines).encode(),
            capture_output=True,
            check=True,
            timeout=300 + len(distinct) / 10,
        )
        counts = np.array(answer.stdout.split(), dtype=float).reshape(len(distinct), 23)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        # Java's own message can quote a report, so it is not passed on.
        raise MeteorUnavailable(
            "Java failed or stalled; check `java -version`, and that 2 GB are free"
        ) from error
    return dict(zip(distinct, counts, strict=True))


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
