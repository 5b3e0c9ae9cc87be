def command() -> None:
    """Free the stored images and features that the last run does not use. `dvc gc` frees DVC's own cache."""
    from cxreport import params, pipeline
    from cxreport.data import garbage
    from cxreport.data.summary import Summary
    from cxreport.stages import ingest, listing
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    settings = params.load(workspace.params_file)
    private = workspace.private("")
    with pipeline.one_run_at_a_time(workspace):
        images = set(ingest.images(workspace)["image"])
        features = None
        if (workspace.output("encode") / "index.json").exists():
            from cxreport.stages import encode

            features = encode.feature_store(workspace)
        before = garbage.size(private)
        recipe = Summary.load(workspace.output("ingest")).pixels
        garbage.collect(private, images, recipe, settings.limits, features)
        phantoms = listing.phantom_folder(workspace, settings)
        garbage.remove_folders(phantoms.parent, but=[] if settings.data.path else [phantoms])
        print(f"Freed {max(before - garbage.size(private), 0) / 1e6:,.1f} MB.")
