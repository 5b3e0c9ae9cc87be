"""Running the installed programs as a user does."""

import subprocess
import sys
from pathlib import Path


def run(program, *arguments, cwd=None, check=True, **options):
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    if check:
        assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in result.stderr and "leaked" not in result.stderr, result.stderr
    return result


def cxreport(*arguments, **options):
    return run("cxreport", *arguments, **options)


def dvc(*arguments, **options):
    return run("dvc", *arguments, **options)
