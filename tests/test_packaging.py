import ast
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cxreport.new_workspace import WORKSPACE_FILES

CHECKOUT = Path(__file__).parents[1]
PACKAGE = CHECKOUT / "src" / "cxreport"


@pytest.fixture(scope="module")
def in_the_wheel():
    return {file.distribution_path for file in WheelBuilder(str(CHECKOUT)).recurse_included_files()}


def test_the_wheel_holds_every_page_and_word_list_of_the_package(in_the_wheel):
    files = (file for file in PACKAGE.rglob("[!.]*") if file.is_file() and file.suffix != ".pyc")
    assert {file.relative_to(PACKAGE.parent).as_posix() for file in files} - in_the_wheel == set()


def test_the_wheel_carries_what_init_and_serve_copy(in_the_wheel):
    needed = [*WORKSPACE_FILES, "serving/handler.py", "serving/model-config.yaml"]
    assert {f"cxreport/carried/{name}" for name in needed} - in_the_wheel == set()


def test_the_wheel_holds_nothing_beside_the_package(in_the_wheel):
    assert {path.split("/")[0] for path in in_the_wheel} == {"cxreport"}


def test_what_is_imported_is_declared_and_what_is_declared_is_used():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {canonicalize_name(Requirement(line).name) for group in groups for line in group}

    modules = set()
    for file in [*PACKAGE.rglob("*.py"), *(CHECKOUT / "flows").glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules.add((getattr(node, "module", None) or node.names[0].name).partition(".")[0])
    providers = packages_distributions()
    third_party = modules - sys.stdlib_module_names - {"cxreport"}
    imported = {canonicalize_name(providers[module][0]) for module in third_party}

    assert imported - declared == set()
    loaded_by_others = {"torchvision", "psycopg", "pyyaml"}
    assert declared - imported == {"cxreport", *loaded_by_others}


def test_the_install_check_tells_loopback_from_the_rest_in_a_trace():
    destinations = runpy.run_path(str(CHECKOUT / "benchmarks" / "install.py"))["destinations"]
    four = 'connect(3, {{sa_family=AF_INET, sin_port=htons({1}), sin_addr=inet_addr("{0}")}}, 16) = -1'
    six = 'connect(3, {{sin6_port=htons({1}), sin6_flowinfo=htonl(0), inet_pton(AF_INET6, "{0}", &sin6_addr)'
    local = [four.format("127.0.0.1", 80), six.format("::1", 80), six.format("::ffff:127.0.0.1", 81)]
    foreign = [four.format("192.0.2.1", 443), six.format("2001:db8::1", 443), four.format("127.0.0.53", 53)]
    assert destinations("\n".join(local + foreign)) == (
        ["127.0.0.1 port 80", "::1 port 80", "127.0.0.1 port 81"],
        ["192.0.2.1 port 443", "2001:db8::1 port 443", "127.0.0.53 port 53"],
    )
