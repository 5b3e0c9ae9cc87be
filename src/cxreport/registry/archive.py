"""A bundle as a TorchServe model archive."""

import logging
from pathlib import Path

from model_archiver import ModelArchiver, ModelArchiverConfig

from cxreport.inference.bundle import Bundle
from cxreport.workspace import carried


def write_mar(bundle: Bundle, out: Path) -> None:
    """TorchServe names the model after the file."""
    logging.getLogger().setLevel(logging.ERROR)  # the archiver narrates through the root logger
    ModelArchiver.generate_model_archive(
        ModelArchiverConfig(
            model_name=out.stem,
            version=bundle.version,
            handler=str(carried("serving") / "handler.py"),
            config_file=str(carried("serving") / "model-config.yaml"),
            extra_files=str(bundle.folder),
            export_path=str(out.parent),
            archive_format="zip-store",  # weights do not compress
            force=True,
        )
    )
