"""Which signals differ from their reference, overall or on one device, at one false-alarm rate for all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from cxreport.inference.signals import Family
from cxreport.monitoring.permutation import corrected, one_sided, surprises
from cxreport.monitoring.questions import Question, questions
from cxreport.monitoring.signals import WATCHED

# Below this the test could miss even drafts of half the length, and "ok" would mean nothing.
FEWEST_REFERENCE_STUDIES = 5
# One question that was chosen beforehand needs no correction.
_CONFIRMED = 0.01
_FEWEST_DEVICE_STUDIES = 10
_MOST_DEVICES = 20
_PERMUTATIONS_PAST_THE_THRESHOLD = 20


@dataclass(frozen=True, eq=False)
class Comparison:
    """Both tables have a `device` column and one for each signal. `history` has `time` too, oldest first."""

    history: pd.DataFrame
    reference: pd.DataFrame
    size: int
    """The window is the last rows of the history. The earlier ones date a change."""
    signals: Sequence[str]
    device: str | None = None

    @cached_property
    def window(self) -> pd.DataFrame:
        return self.history.tail(self.size)

    def by_device(self) -> Iterator[Comparison]:
        """Each busy device against its own part of the reference, or against all of it if it is new."""
        devices = self.window["device"]
        if devices.nunique(dropna=False) < 2:
            return
        signals = [name for name in self.signals if name != "device"]
        for device in devices.value_counts().index[:_MOST_DEVICES]:
            history, own = (rows[rows["device"] == device] for rows in (self.history, self.reference))
            if len(history) >= _FEWEST_DEVICE_STUDIES:
                reference = own if len(own) >= _FEWEST_DEVICE_STUDIES else self.reference
                yield Comparison(history, reference, self.size // 2, signals, str(device))

    def without(self, devices: set[str]) -> Comparison:
        window, reference = (rows[~rows["device"].isin(devices)] for rows in (self.window, self.reference))
        return replace(self, history=window, reference=reference)

    def answers(self) -> tuple[list[Question], np.ndarray]:
        """[reference + window, questions]"""
        asked: list[Question] = []
        columns = []
        for name in self.signals:
            pooled = np.concatenate([self.reference[name].to_numpy(), self.window[name].to_numpy()])
            if not pd.isna(pooled).all():
                own = questions(name, pooled)
                asked += own
                columns += [question.ask(pooled) for question in own]
        return asked, np.array(columns).T


@dataclass(frozen=True, eq=False)
class Alarm:
    question: Question
    comparison: Comparison
    p_value: float

    @property
    def signal(self) -> str:
        return self.question.signal

    @property
    def family(self) -> Family:
        return WATCHED[self.signal].family

    @cached_property
    def device(self) -> str | None:
        if self.signal == "device":
            return str(self.question.value) if self.question.relation == "is" else None
        first, *others = self.comparison.window["device"].unique()
        return None if others or pd.isna(first) else str(first)

    @cached_property
    def share(self) -> float:
        return float(self._ask(self.comparison.window).mean())

    @cached_property
    def reference_share(self) -> float:
        return float(self._ask(self.comparison.reference).mean())

    @cached_property
    def since(self) -> datetime:
        """The likeliest start: that of the run of latest studies which is least like the reference."""
        history, reference = self._ask(self.comparison.history), self._ask(self.comparison.reference)
        usual = (reference.sum() + 0.5) / (len(reference) + 1)
        lengths = np.arange(1, len(history) + 1)
        shares = history[::-1].cumsum() / lengths
        evidence = lengths * (rel_entr(shares, usual) + rel_entr(1 - shares, 1 - usual))
        evidence[(shares > usual) != (self.share > self.reference_share)] = 0
        return self.comparison.history["time"].iloc[-lengths[evidence.argmax()]].to_pydatetime()

    def persists_after(self, time: datetime) -> bool:
        """Whether the later studies show the same change by themselves."""
        window = self.comparison.window
        return self.shows_in(replace(self.comparison, history=window[window["time"] > time]))

    def shows_in(self, other: Comparison) -> bool:
        rising = self.share > self.reference_share
        return one_sided(self._ask(other.window), self._ask(other.reference), rising) <= _CONFIRMED

    def __str__(self) -> str:
        window, reference = self.comparison.window[self.signal], self.comparison.reference[self.signal]
        place = f" from {self.device}" if self.device and self.signal != "device" else ""
        text = (
            f"{self.question} in {self.share:.0%} of the last {len(window):,} studies{place}, "
            f"against {self.reference_share:.0%} in the reference, "
            f"since about {self.since:%Y-%m-%d %H:%M} UTC."
        )
        if self.question.relation in ("at most", "at least") and window.notna().any():
            text += f" The mean went from {reference.mean():.3g} to {window.mean():.3g}."
        return text

    def _ask(self, rows: pd.DataFrame) -> np.ndarray:
        return self.question.ask(rows[self.signal].to_numpy())


class Tested(NamedTuple):
    p_values: dict[str, float]
    """For each signal, corrected for all the questions, signals and devices."""
    alarms: list[Alarm]
    """The strongest first."""


def find_alarms(comparisons: Sequence[Comparison], false_alarm_rate: float) -> Tested:
    permutations = math.ceil(_PERMUTATIONS_PAST_THE_THRESHOLD / false_alarm_rate) - 1
    greatest = np.zeros(permutations)
    strongest: list[tuple[float, Question, Comparison]] = []
    parts = [part for whole in comparisons for part in (whole, *whole.by_device())]
    # Each part is permuted by itself. That a device's studies are in the whole too only makes this cautious.
    for seed, part in enumerate(parts):
        asked, answers = part.answers()
        if asked:
            observed, by_chance = surprises(answers, len(part.window), permutations, seed)
            greatest = np.maximum(greatest, by_chance)
            strongest += [(observed[index], asked[index], part) for index in _best_of_each(asked, observed)]
    strongest.sort(key=lambda one: -one[0])
    p_values = corrected(np.array([surprise for surprise, _, _ in strongest]), greatest).tolist()
    found = [
        Alarm(question, part, p_value)
        for (_, question, part), p_value in zip(strongest, p_values, strict=True)
    ]
    alarms = [one for one in found if one.p_value <= false_alarm_rate]
    return Tested({one.signal: one.p_value for one in reversed(found)}, _traced_to_devices(alarms))


def _best_of_each(asked: list[Question], surprise: np.ndarray) -> list[int]:
    """The index of each signal's most surprising question. Of equals, the first."""
    rising = sorted(range(len(asked)), key=lambda index: (surprise[index], -index))
    return list({asked[index].signal: index for index in rising}.values())


def _traced_to_devices(alarms: list[Alarm]) -> list[Alarm]:
    """Leaves out an alarm on all traffic that says no more than the alarms on some devices do."""
    devices = {alarm.comparison.device for alarm in alarms if alarm.comparison.device}
    return [
        alarm
        for alarm in alarms
        if not devices or alarm.device or alarm.shows_in(alarm.comparison.without(devices))
    ]
