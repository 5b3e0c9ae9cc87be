from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cxreport.registry.registry import Registry, Version


def command(
    version: Annotated[str | None, typer.Argument(help="Print this version's or model's card.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Print everything that has happened.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """List the registry's versions, with the gate's verdicts."""
    from cxreport.console import say
    from cxreport.inference.bundle import CARD
    from cxreport.registry.registry import Registry
    from cxreport.workspace import Workspace

    registry = Registry(Workspace.here().private("registry"))
    if version and as_json:
        _list_versions(registry, [registry.find(version)], as_json)
    elif version:
        print((registry.find(version).bundle / CARD).read_text(encoding="utf-8"))
    elif history:
        for event in registry.history.events():
            print(event.model_dump_json() if as_json else event)
    elif not registry.versions():
        say("No model has been trained here. Run `cxreport run`.")
    else:
        _list_versions(registry, registry.versions(), as_json)


def _list_versions(registry: Registry, versions: list[Version], as_json: bool) -> None:
    import json

    verdicts = registry.history.state().verdicts
    holders = {"champion": registry.champion(), "deployed": registry.deployed()}
    for one in versions:
        if registry.retired(one):
            gate, reasons = "retired", ["It was trained on phantoms, and this workspace has had real data."]
        elif verdict := verdicts.get(one.number):
            gate, reasons = verdict.action, verdict.reasons
        else:
            gate, reasons = "not judged", []
        roles = [role for role, holder in holders.items() if holder == one]
        if as_json:
            row = {"version": one.number, "model": one.model, "gate": gate, "reasons": reasons}
            print(json.dumps(row | {"roles": roles, "bundle": str(one.bundle), "mar": str(one.mar)}))
        else:
            heading = f"{one.number:>3}  {one.model:12} gate: {gate:10} {', '.join(roles)}"
            print(heading.rstrip(), *reasons, sep="\n       ")
