"""The `cxreport` command."""

import atexit
import gc
import importlib
import os
import sys

import typer

from cxreport.errors import CxreportError

# Each names a module of this package, whose function `command` is the command, and the extra that it needs.
COMMANDS = {
    "init": "train",
    "run": "train",
    "reproduce": "train",
    "fetch": "train",
    "ingest": "train",
    "label": "train",
    "predict": None,
    "preview": None,
    "score": "train",
    "models": None,
    "promote": "train",
    "deploy": None,
    "rollback": None,
    "serve": "serve",
    "keys": "serve",
    "monitor": "monitor",
    "dashboard": "monitor",
    "devices": "monitor",
    "schedule": "flows",
    "gc": "train",
    "stage": "train",
}

app = typer.Typer(
    help="Draft chest X-ray reports. Every draft is unverified, and for a radiologist to correct.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, which can hold patient data
)
app.callback()(lambda: None)
for name in COMMANDS:
    app.command(name)(importlib.import_module(f"cxreport.cli.{name}").command)


def main() -> None:
    # Importing torch makes a million objects that live to the end, which the collector would walk often.
    gc.set_threshold(100_000)
    atexit.register(_skip_the_last_collection)
    try:
        app(prog_name="cxreport")
    except (CxreportError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        extra = COMMANDS.get(sys.argv[1]) or "all"
        sys.exit(f"Error: This command needs '{error.name}'. Install cxreport with its extra [{extra}].")


def _skip_the_last_collection() -> None:
    """It takes a second or more. Triton would then list what is left as leaks, after all else is said."""
    gc.freeze()
    sys.stdout.flush()  # while a failure to do so can still be told
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
