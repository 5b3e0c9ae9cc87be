"""Running the pipeline and the monitor unattended, with Prefect."""
