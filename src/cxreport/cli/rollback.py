def command() -> None:
    """Go back to the version that was deployed before this one."""
    from cxreport.registry.registry import Registry
    from cxreport.workspace import Workspace

    print(f"Rolled back to {Registry(Workspace.here().private('registry')).rollback()}.")
