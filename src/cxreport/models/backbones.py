"""Where an encoder's first weights come from: a folder, the Hugging Face cache, or one download."""

import json
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from timm.models import VisionTransformer

from cxreport import console
from cxreport.errors import CxreportError
from cxreport.models.encoder_settings import EncoderSettings

CONFIG, WEIGHTS = "config.json", "model.safetensors"


def backbone(settings: EncoderSettings) -> tuple[Any, str, dict[str, Any]]:
    """The network without its classifier, then the architecture and the arguments that rebuild it."""
    name = settings.name
    arguments: dict[str, Any] = {}
    known = name in timm.list_models(include_tags=True) or name in timm.list_models()
    if known and not settings.pretrained:
        source = architecture = name
    else:
        folder = _downloaded(name) if known else Path(name).expanduser()
        config = _config(folder)
        source, architecture = f"local-dir:{folder}", config["architecture"]
        arguments = config.get("model_args") or {}
    if timm.get_pretrained_cfg(architecture).fixed_input_size:
        arguments["img_size"] = settings.size
    headless = arguments | {"num_classes": 0}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        try:
            network = timm.create_model(source, **headless)
            if isinstance(network, VisionTransformer) and settings.transformer_blocks < len(network.blocks):
                network.blocks = network.blocks[: settings.transformer_blocks]
                headless["depth"] = settings.transformer_blocks
            if settings.pretrained:
                # Loaded with its classifier: without one, timm lets missing weights stay random.
                published = timm.create_model(source, pretrained=True, **arguments).state_dict()
                network.load_state_dict({key: published[key] for key in network.state_dict()})
        except (RuntimeError, AssertionError, SafetensorError) as error:
            raise CxreportError(
                f"The encoder {name} could not be built. Check that its weights are whole and match its "
                f"architecture, and that it takes images of encoder.size. timm said: {str(error)[:200]}"
            ) from error
    return network, architecture, headless


def _config(folder: Path) -> dict[str, Any]:
    if not all((folder / file).is_file() for file in (CONFIG, WEIGHTS)):
        raise CxreportError(
            f"The encoder '{folder}' is neither a timm model nor a folder with {CONFIG} and {WEIGHTS}. "
            f"Name one that is, such as {EncoderSettings().name}."
        )
    config = json.loads((folder / CONFIG).read_bytes())
    if not timm.is_model(config.get("architecture", "")):
        raise CxreportError(
            f"{folder / CONFIG} names no architecture that timm knows. Use weights in timm's own format, "
            "as at huggingface.co/timm."
        )
    return config


def _downloaded(name: str) -> Path:
    """The cached folder of a model's files. Only a file that is missing from it contacts the hub."""
    repository = timm.get_pretrained_cfg(name).hf_hub_id
    if not repository:
        raise CxreportError(
            f"timm publishes no weights for {name}. Choose another encoder, or name a folder."
        )
    # The variable of this name overrides any argument, and httpcore2 2.19 overflows on more than 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 3600)
    for file in (CONFIG, WEIGHTS):
        path = try_to_load_from_cache(repository, file)
        if not isinstance(path, str):
            console.say(f"Downloading {repository}/{file}, once.")
            try:
                path = hf_hub_download(repository, file)
            except Exception as error:  # the hub's client lets its HTTP library's own errors through
                raise CxreportError(
                    f"The encoder {name} could not be downloaded ({type(error).__name__}). Check the "
                    f"connection, or copy {CONFIG} and {WEIGHTS} from huggingface.co/{repository} into a "
                    "folder and give that folder as the encoder's name."
                ) from error
    return Path(str(path)).parent
