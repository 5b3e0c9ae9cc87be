from typing import Annotated

import typer


def command(
    version: Annotated[str | None, typer.Argument(help="Print this version's or model's card.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Print everything that has happened.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """List the registry's versions, with the gate's verdicts."""
    import json

    from cxreport.console import say
    from cxreport.inference.bundle import CARD
    from cxreport.registry.registry import Registry
    from cxreport.workspace import Workspace

    registry = Registry(Workspace.here().private("registry"))
    if version:
        print((registry.find(version).bundle / CARD).read_text(encoding="utf-8"))
    elif history:
        for event in registry.history.events():
            print(event.model_dump_json() if as_json else event)
    elif not registry.versions():
        say("No model has been trained here. Run `cxreport run`.")
    else:
        verdicts = registry.history.state().verdicts
        holders = {"champion": registry.champion(), "deployed": registry.deployed()}
        for one in registry.versions():
            verdict = verdicts.get(one.number)
            gate, reasons = (verdict.action, verdict.reasons) if verdict else ("not judged", [])
            roles = [role for role, holder in holders.items() if holder == one]
            if as_json:
                row = {"version": one.number, "model": one.model, "gate": gate, "reasons": reasons}
                print(json.dumps(row | {"roles": roles, "bundle": str(one.bundle), "mar": str(one.mar)}))
            else:
                print(f"{one.number:>3}  {one.model:12} gate: {gate:10} {', '.join(roles)}".rstrip())
                print("".join(f"       {reason}\n" for reason in reasons), end="")
