"""A bundle as a TorchServe model archive, which is a zip file with a manifest.

Not by torch-model-archiver: it stages the files in /tmp/MODEL, after deleting whatever is there. Other users
could read them, and two workspaces could get each other's weights.
"""

import json
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from cxreport.inference.bundle import Bundle
from cxreport.workspace import carried

_SERVING_FILES = {"handler": "handler.py", "configFile": "model-config.yaml"}


def write_mar(bundle: Bundle, out: Path) -> None:
    """The model is named after the file. Weights do not compress, so nothing is compressed."""
    model = {"modelName": out.stem, "modelVersion": bundle.version, **_SERVING_FILES}
    # TorchServe warns of a manifest that lacks the last two.
    created = f"{datetime.now():%d/%m/%Y %H:%M:%S}"
    manifest = {"runtime": "python", "model": model, "archiverVersion": "0.12.0", "createdOn": created}
    serving = [carried("serving") / name for name in _SERVING_FILES.values()]
    with ZipFile(out, "w", strict_timestamps=False) as mar:
        mar.writestr("MAR-INF/MANIFEST.json", json.dumps(manifest))
        for file in (*sorted(bundle.folder.iterdir()), *serving):
            mar.write(file, file.name)
