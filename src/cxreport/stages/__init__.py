"""The stages of dvc.yaml: one module each, whose `run` joins the workspace and its settings to the logic."""
