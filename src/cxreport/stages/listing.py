"""The part of the scan that looks at the data. It always runs, so it opens no image and imports little."""

import hashlib
import json
import shutil
from pathlib import Path

from filelock import FileLock

from cxreport import atomic
from cxreport.data import journal, listing, site_key
from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError
from cxreport.fingerprint import code_fingerprint
from cxreport.params import Params
from cxreport.workspace import Workspace

PHANTOMS_FOLDER = "phantoms"


def run(workspace: Workspace, params: Params) -> None:
    """Writes digests and counts, never a path: DVC records and copies what a stage writes."""
    key = SiteKey.open(workspace.private(site_key.FILE_NAME))
    exports, counts = [], {}
    for folder in folders(workspace, params):
        files = listing.list_files(folder)
        exports.append({"files": len(files), "digest": key.digest("listing", listing.digest(files)).hex()})
        counts[folder] = len(files)
    _check_none_shrank(counts, params.data.max_shrink, workspace.private("export-sizes.json"))

    splits = split_file(workspace, params)
    scanned = {"exports": exports, "split_file": splits and hashlib.sha256(splits.read_bytes()).hexdigest()}
    stores = {"generation": journal.generation(workspace.private(journal.FOLDER_NAME))}
    for name, contents in (("listing.json", scanned), ("stores.json", stores)):
        atomic.write_text(workspace.output("scan") / name, json.dumps(contents, indent=2) + "\n")


def folders(workspace: Workspace, params: Params) -> list[Path]:
    """The exports. Without any, it is the phantoms, which are drawn on first use."""
    if not params.data.path:
        return [_phantoms(workspace, params)]
    paths = (workspace.home / Path(path).expanduser() for path in params.data.path)
    return listing.export_folders(paths, workspace.home)


def split_file(workspace: Workspace, params: Params) -> Path | None:
    if not params.data.split_file:
        return None
    path = workspace.home / Path(params.data.split_file).expanduser()
    if not path.is_file():
        raise CxreportError(f"There is no file {path}. Correct data.split_file, or empty it.")
    return path


def phantom_folder(workspace: Workspace, params: Params) -> Path:
    recipe = f"{params.phantoms} {code_fingerprint('cxreport.data.phantoms.export')}"
    return workspace.private(PHANTOMS_FOLDER) / hashlib.sha256(recipe.encode()).hexdigest()[:16]


def _phantoms(workspace: Workspace, params: Params) -> Path:
    folder = phantom_folder(workspace, params)
    with FileLock(workspace.private("phantoms.lock")):
        if not folder.exists():
            from cxreport.data.phantoms.export import write_export
            from cxreport.data.workers import Workers

            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            with Workers(params.data.workers) as workers:
                write_export(partial, params.phantoms, workers)
            partial.rename(folder)
    return folder


def _check_none_shrank(counts: dict[Path, int], max_shrink: float, record: Path) -> None:
    last = json.loads(record.read_bytes()) if record.exists() else {}
    for folder, count in counts.items():
        if count < (1 - max_shrink) * last.get(str(folder), 0):
            raise CxreportError(
                f"The export {folder} has {count:,} files, and had {last[str(folder)]:,} last time. "
                f"Check that all its drives are mounted. If files went on purpose, delete {record}."
            )
    atomic.write_text(record, json.dumps(last | {str(folder): count for folder, count in counts.items()}))
