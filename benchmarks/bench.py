"""One table of times and peak memory: every command, the Python API, HTTP, the PACS node and training.

All happens in a temporary copy of the workspace, and on loopback. docs/performance.md has the method.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from cxreport import params
from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import bench_commands
import bench_library
import bench_service
from bench_inputs import Inputs
from bench_table import Table


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", nargs="?", default="demo", type=Path, help="One with a champion.")
    parser.add_argument(
        "--images", type=Path, help="Small images, each frontal named just before its lateral. Else phantoms."
    )
    parser.add_argument("--quick", action="store_true", help="A tenth of the work: to try it, not to quote.")
    parser.add_argument("--pipeline", action="store_true", help="Also time what `make run` does.")
    parser.add_argument("--iu", type=Path, help="Also time the pipeline on this copy of the Indiana set.")
    return parser.parse_args()


def private_copy(original, folder):
    """Follows links, and forgets the site's database, webhook and peers, so nothing real is touched."""
    if not (original / "params.yaml").is_file():
        raise CxreportError(f"{original} is not a workspace. Name one, or make demo/ with `make run`.")
    shutil.copytree(original, folder, ignore_dangling_symlinks=True)
    for name in [name for name in os.environ if name.startswith("CXREPORT_")]:
        del os.environ[name]
    workspace, defaults = Workspace(folder), params.Params()
    local = {"serve": defaults.serve, "monitor": defaults.monitor}
    params.save(params.load(workspace.params_file).model_copy(update=local), workspace.params_file)
    return workspace


def main():
    chosen, table = options(), Table()
    with tempfile.TemporaryDirectory(prefix="cxreport-bench-") as name:
        scratch = Path(name)
        workspace = private_copy(chosen.workspace, scratch / "workspace")
        champion = Registry(workspace.private("registry")).required_champion()
        say(f"Timing {champion} on {chosen.images or 'phantoms'}.")
        inputs = Inputs.make(scratch / "inputs", champion.bundle, chosen.images, 30 if chosen.quick else 300)

        yardstick = [bench_library.yardstick()]
        bench_service.measure(table, workspace, inputs, scratch / "served")
        bench_library.measure(table, workspace, champion.bundle, inputs)
        bench_commands.measure(table, workspace, inputs, scratch)
        if chosen.pipeline:
            bench_commands.make_run(table, scratch / "demo")
        if chosen.iu:
            bench_commands.all_of_iu(table, scratch / "iu", chosen.iu.resolve())
        yardstick.append(bench_library.yardstick())
    print(table.text(yardstick))
    sys.exit(1 if table.failed else 0)


if __name__ == "__main__":
    try:
        main()
    except CxreportError as error:
        sys.exit(f"Error: {error}")
