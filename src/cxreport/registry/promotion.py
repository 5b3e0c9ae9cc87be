"""Applying the gate to the registry's versions."""

from collections.abc import Sequence

from cxreport.errors import CxreportError
from cxreport.evaluation.evidence import Evidence
from cxreport.registry.gate import Verdict, judge
from cxreport.registry.history import Action, Event
from cxreport.registry.registry import Registry, Version
from cxreport.registry.settings import PromoteSettings


def promote_the_best(registry: Registry, candidates: Sequence[Version], settings: PromoteSettings) -> None:
    """Judges one run's models, and makes the best that passes the champion."""
    with registry.locked():
        _unseat_a_retired_champion(registry)
        candidates = [version for version in candidates if not registry.retired(version)]
        state = registry.history.state()
        if state.champion and all(version.number in state.verdicts for version in candidates):
            return  # nothing is new, so a choice that someone has since made by hand stands
        verdicts = {version: _judge(registry, version, settings) for version in candidates}
        passed = [version for version in candidates if verdicts[version].passed]
        best = max(passed, key=lambda version: verdicts[version].clinical_score, default=None)
        if best and best != registry.champion():
            registry.history.append(Event(action="promoted", version=best.number))
        # Recorded last: after a kill, the next run finds these unjudged and comes to the same end.
        for version, verdict in verdicts.items():
            _record(registry, version, verdict)


def strongest(registry: Registry, models: Sequence[str], settings: PromoteSettings) -> Version:
    """Of the models' newest versions, the best by clinical score. One that could pass comes first."""

    def merit(version: Version) -> tuple[bool, bool, float]:
        verdict = judge(Evidence.load(version.evidence), None, settings)
        return not registry.retired(version), verdict.passed, verdict.clinical_score

    return max(map(registry.find, models), key=merit)


def promote(registry: Registry, version: Version, settings: PromoteSettings) -> None:
    with registry.locked():
        _unseat_a_retired_champion(registry)
        verdict = _judge(registry, version, settings)
        _record(registry, version, verdict)
        if not verdict.passed:
            raise CxreportError(
                f"The gate refuses {version}. {' '.join(verdict.objections)}\n"
                f'To use it anyway: cxreport promote {version.number} --force --reason "WHY"'
            )
        if version != registry.champion():
            registry.history.append(Event(action="promoted", version=version.number))


def force(registry: Registry, version: Version, reason: str) -> None:
    if not reason.strip():
        raise CxreportError('Forcing a promotion needs a reason, for the history. Add --reason "WHY".')
    with registry.locked():
        registry.check_usable(version)
        registry.history.append(Event(action="forced", version=version.number, reasons=[reason]))


def _unseat_a_retired_champion(registry: Registry) -> None:
    if (champion := registry.champion()) and registry.retired(champion):
        reason = "It was trained on phantoms, and the workspace's data is now real."
        registry.history.append(Event(action="retired", version=champion.number, reasons=[reason]))


def _judge(registry: Registry, version: Version, settings: PromoteSettings) -> Verdict:
    registry.check_usable(version)
    champion = registry.champion()
    rival = Evidence.load(champion.evidence) if champion and champion != version else None
    return judge(Evidence.load(version.evidence), rival, settings)


def _record(registry: Registry, version: Version, verdict: Verdict) -> None:
    action: Action = "passed" if verdict.passed else "refused"
    event = Event(action=action, version=version.number, reasons=verdict.objections)
    last = registry.history.state().verdicts.get(version.number)
    if not last or (last.action, last.reasons) != (event.action, event.reasons):
        registry.history.append(event)
