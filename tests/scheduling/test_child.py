import subprocess
import sys
import time

import psutil

from cxreport.scheduling.child import Child


def gone(pid):
    """It waits, since a signal takes a moment. An orphan stays a zombie where nothing collects it."""
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def pid_in(file):
    while not (file.exists() and file.read_text()):
        time.sleep(0.01)
    return int(file.read_text())


def test_a_stop_reaches_a_grandchild_that_ignores_the_request_in_a_session_of_its_own(tmp_path):
    stubborn = (
        "import os, signal, sys, time; signal.signal(signal.SIGTERM, signal.SIG_IGN);"
        "os.fork() and time.sleep(60); os.setsid();"
        "print(os.getpid(), file=open(sys.argv[1], 'w'), flush=True); time.sleep(60)"
    )
    child = Child("stubborn", [sys.executable, "-c", stubborn, str(tmp_path / "pid")], grace_seconds=0.05)
    grandchild = pid_in(tmp_path / "pid")
    child.stop()
    assert not child.alive()
    assert gone(grandchild)


def test_a_child_ends_when_its_parent_is_killed(tmp_path):
    script = (
        "import time; from cxreport.scheduling.child import Child;"
        "child = Child('sleeper', ['sh', '-c', 'echo $$ >pid; exec sleep 60'], 0); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as parent:
        child = pid_in(tmp_path / "pid")
        parent.kill()
    assert gone(child)
