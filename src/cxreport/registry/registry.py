"""Immutable model versions, and which of them is the champion and which is deployed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from cxreport import atomic
from cxreport.errors import CxreportError, check_format
from cxreport.inference.bundle import Bundle
from cxreport.registry.archive import write_mar
from cxreport.registry.history import Event, History

FORMAT = 1


@dataclass(frozen=True)
class Version:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"

    @property
    def mar(self) -> Path:
        return self.folder / "cxreport.mar"

    @property
    def evidence(self) -> Path:
        return self.folder / "evidence"

    @property
    def digest(self) -> str:
        # Kept beside the bundle, so that one damaged old version does not stop new ones from coming in.
        return (self.folder / "digest").read_text()

    @cached_property
    def model(self) -> str:
        return Bundle.open(self.bundle).name

    @cached_property
    def synthetic(self) -> bool:
        return Bundle.open(self.bundle).synthetic

    def __str__(self) -> str:
        return f"version {self.number} ({self.model})"


class Registry:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.history = History(root / "history")
        self._lock = FileLock(root / "lock")
        self._format = root / "format"
        if self._format.exists():
            check_format(root, int(self._format.read_text()), FORMAT)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time, across processes. Readers need no lock."""
        self.root.mkdir(parents=True, exist_ok=True)
        with self._lock:
            if not self._format.exists():
                atomic.write_text(self._format, f"{FORMAT}\n")
            yield

    def versions(self) -> list[Version]:
        return sorted(map(Version, (self.root / "versions").glob("[0-9]*")), key=lambda one: one.number)

    def find(self, name: str | int) -> Version:
        """A version by its number, or a model's newest version by the model's name."""
        versions = self.versions()
        for version in reversed(versions):
            if str(name) == str(version.number) or (not str(name).isdigit() and name == version.model):
                return version
        way_out = "`cxreport models` lists them." if versions else "Train one with `cxreport run`."
        raise CxreportError(f"The registry has no model or version '{name}'. {way_out}")

    def champion(self) -> Version | None:
        number = self.history.state().champion
        return self.find(number) if number else None

    def deployed(self) -> Version | None:
        deployments = self.history.state().deployments
        return self.find(deployments[-1]) if deployments else None

    def required_champion(self) -> Version:
        if champion := self.champion():
            return champion
        raise CxreportError(self.why_no_champion())

    def serving(self) -> Version:
        return self.deployed() or self.required_champion()

    def retired(self, version: Version) -> bool:
        """Every model of phantoms is, from the moment that one of real studies is registered."""
        return version.synthetic and not all(other.synthetic for other in reversed(self.versions()))

    def latest_verdicts(self) -> dict[Version, Event]:
        """The gate's word on the newest version of each model that it has judged."""
        verdicts = self.history.state().verdicts
        judged = [one for one in self.versions() if one.number in verdicts and not self.retired(one)]
        newest = {version.model: version for version in judged}
        return {version: verdicts[version.number] for version in newest.values()}

    def why_no_champion(self) -> str:
        verdicts = self.latest_verdicts()
        if not verdicts:
            return "There is no champion, since no model has been trained here. Run `cxreport run`."
        lines = ["There is no champion: the gate refused every model."]
        for version, verdict in verdicts.items():
            lines += [f"  {version}:", *(f"    {reason}" for reason in verdict.reasons)]
        lines.append('To use the best one anyway: cxreport promote --force --reason "WHY"')
        return "\n".join(lines)

    def check_usable(self, version: Version) -> None:
        """What any version must be, to be promoted or deployed: whole, and not retired."""
        if self.retired(version):
            raise CxreportError(
                f"The registry has retired {version}: it was trained on phantoms, and this workspace has had "
                "real data. Choose another from `cxreport models`, or use phantoms in a new workspace."
            )
        Bundle.open(version.bundle).verify()

    def add(self, bundle: Bundle, evidence: Path) -> Version:
        """Copies a bundle in as the next version, unless it is here already."""
        with self.locked():
            versions = self.versions()
            for version in reversed(versions):
                if version.digest == bundle.digest:
                    return version
            number = versions[-1].number + 1 if versions else 1
            staged = Version(self.root / "staged")
            shutil.rmtree(staged.folder, ignore_errors=True)  # left by a kill
            shutil.copytree(bundle.folder, staged.bundle, copy_function=shutil.copyfile)
            shutil.copytree(evidence, staged.evidence, copy_function=shutil.copyfile)
            (staged.folder / "digest").write_text(bundle.digest)
            write_mar(Bundle.open(staged.bundle).verify().stamped(str(number)), staged.mar)
            for path in staged.folder.rglob("*"):
                atomic.flush(path)
                if path.is_file():
                    path.chmod(0o400)
            folder = self.root / "versions" / str(number)
            folder.parent.mkdir(exist_ok=True)
            staged.folder.rename(folder)
            atomic.flush(folder.parent)
            return Version(folder)

    def deploy(self, name: str | None = None) -> Version:
        """Only a version that has been champion can be deployed: the gate stands before the service."""
        with self.locked():
            version = self.find(name) if name else self.required_champion()
            self.check_usable(version)
            if version.number not in self.history.state().champions:
                raise CxreportError(
                    f"Only a champion, past or present, can be deployed, and {version} is neither. "
                    f"Run `cxreport promote {version.number}` first."
                )
            if version != self.deployed():
                self.history.append(Event(action="deployed", version=version.number))
            return version

    def rollback(self) -> Version:
        with self.locked():
            deployments = self.history.state().deployments
            if len(deployments) < 2:
                raise CxreportError("There is no earlier deployment to go back to. See `cxreport models`.")
            version = self.find(deployments[-2])
            self.check_usable(version)
            self.history.append(Event(action="rolled_back", version=version.number))
            return version
