"""Usage: prepare.py KEY_FILE KEY=VALUE... Readies the current folder for the services of compose.yaml.

It makes the workspace if there is none, records the settings, and gives Prometheus a key of its own.
"""

import sys
from pathlib import Path

from cxreport import atomic, params
from cxreport.gateway.keys import Keys
from cxreport.new_workspace import make_workspace
from cxreport.workspace import Workspace

key_file, assignments = Path(sys.argv[1]), sys.argv[2:]
if not Path("dvc.yaml").exists():
    make_workspace(Path.cwd())
workspace = Workspace.here()

settings = params.load(workspace.params_file)
for assignment in assignments:
    settings = params.overlay(settings, params.assignment(assignment), assignment)
params.save(settings, workspace.params_file)

keys = Keys(workspace.private(""))
if not (key_file.exists() and keys.name_of(key_file.read_text())):
    if "prometheus" in keys.stored():
        keys.revoke("prometheus")
    atomic.write_text(key_file, keys.add("prometheus"))
key_file.chmod(0o644)  # Prometheus runs as another user, and no other service mounts this volume
