"""Where everything lives in a workspace: any folder that holds dvc.yaml and params.yaml."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cxreport.errors import CxreportError


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def here(cls) -> Self:
        root = Path.cwd()
        if not ((root / "dvc.yaml").is_file() and (root / "params.yaml").is_file()):
            raise CxreportError(
                f"{root} is not a workspace: it lacks dvc.yaml or params.yaml. "
                "Change into one, or make one with `cxreport init DIR`."
            )
        return cls(root)

    @property
    def home(self) -> Path:
        """The lasting folder. It differs from `root` while DVC runs an experiment in a temporary copy."""
        return Path(os.environ.get("DVC_ROOT", self.root)) if in_experiment() else self.root

    @property
    def params_file(self) -> Path:
        return self.root / "params.yaml"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    def output(self, stage: str, model: str = "") -> Path:
        """The folder that a stage writes and DVC versions."""
        return self.root / "work" / stage / model

    def private(self, name: str) -> Path:
        """A file or folder for the owner alone, outside git and DVC: keys, stores, the registry, the log."""
        folder = self.home / ".cxreport"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder / name


def in_experiment() -> bool:
    return "DVC_EXP_BASELINE_REV" in os.environ


def carried(name: str) -> Path:
    """A file from the top of the checkout, which the wheel carries inside the package."""
    package = Path(__file__).parent
    checkout = package.parents[1]
    return (checkout if package.parent.name == "src" else package / "carried") / name
