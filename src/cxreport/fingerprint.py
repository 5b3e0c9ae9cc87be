"""A hash of the installed code behind a module, so that DVC reruns a stage when its code changes."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent

# Every stage imports the whole parameter tree, but DVC already tracks the values that each one reads.
_NOT_FOLLOWED = {"cxreport", "cxreport.params"}


def code_fingerprint(module: str, package: Path = PACKAGE) -> str:
    """Covers the module, all of ours that it imports, and the word lists and templates beside those."""
    sources: set[Path] = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        source = None if name in _NOT_FOLLOWED else _source(name, package)
        if source and source not in sources:
            sources.add(source)
            waiting += _imports(source)
    folders = {source.parent for source in sources} - {package}
    digest = hashlib.sha256()
    for file in sorted(sources.union(*map(_data_files, folders))):
        digest.update(file.relative_to(package).as_posix().encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()


def _source(name: str, package: Path) -> Path | None:
    path = package.joinpath(*name.split(".")[1:])
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


@cache
def _imports(source: Path) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [name for name in names if name.startswith("cxreport.")]


def _data_files(folder: Path) -> set[Path]:
    return {file for file in folder.rglob("*") if file.is_file() and file.suffix not in {".py", ".pyc"}}
