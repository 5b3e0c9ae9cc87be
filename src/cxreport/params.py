"""The one parameter tree: reading, changing and writing params.yaml."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, field_validator
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from cxreport import atomic
from cxreport.data.settings import DataSettings
from cxreport.data.validation_settings import ValidationSettings
from cxreport.errors import CxreportError
from cxreport.evaluation.settings import EvaluateSettings
from cxreport.gateway.settings import ServeSettings
from cxreport.imaging.settings import PhantomSettings, PixelRecipe
from cxreport.models.encoder_settings import EncoderSettings
from cxreport.models.settings import ModelsSettings
from cxreport.monitoring.settings import MonitorSettings
from cxreport.registry.settings import PromoteSettings
from cxreport.settings import Limits, Settings
from cxreport.text.settings import TextSettings
from cxreport.training.screening.settings import ScreenSettings
from cxreport.training.settings import ClassifySettings, TrainSettings

PROFILES = Path(__file__).parent / "profiles"


class Params(Settings):
    candidates: list[str] = Field(default=["vti", "orthogonal", "grounded"], min_length=1)
    """The models that the pipeline trains, evaluates and offers to the gate."""
    data: DataSettings = DataSettings()
    phantoms: PhantomSettings = PhantomSettings()
    """The synthetic studies that stand in while data.path is empty."""
    limits: Limits = Limits()
    pixels: PixelRecipe = PixelRecipe()
    validation: ValidationSettings = ValidationSettings()
    text: TextSettings = TextSettings()
    encoder: EncoderSettings = EncoderSettings()
    screen: ScreenSettings = ScreenSettings()
    """The input gate."""
    classify: ClassifySettings = ClassifySettings()
    """The finding classifier, which decides what a served draft may say."""
    models: ModelsSettings = ModelsSettings()
    train: TrainSettings = TrainSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    promote: PromoteSettings = PromoteSettings()
    serve: ServeSettings = ServeSettings()
    monitor: MonitorSettings = MonitorSettings()

    @field_validator("candidates")
    @classmethod
    def _known_models_once_each(cls, names: list[str]) -> list[str]:
        if not set(names) <= set(ModelsSettings.model_fields) or len(set(names)) < len(names):
            raise ValueError(f"choose from {', '.join(ModelsSettings.model_fields)}, each at most once")
        return names


def load(path: Path) -> Params:
    return _check(_read(path, YAML(typ="safe")), path.name)


def overlay(params: Params, changes: Mapping[str, Any], origin: str = "the change") -> Params:
    """`changes` is a part of the tree, such as {"text": {"sections": "findings"}}."""
    return _check(_merge(params.model_dump(mode="json"), changes), origin)


def profile(name: str) -> Mapping[str, Any]:
    profiles = _profiles()
    if name not in profiles:
        raise CxreportError(f"There is no profile '{name}'. Choose from {', '.join(profiles)}.")
    return profiles[name]


def with_profile(params: Params, name: str) -> Params:
    """Profiles never stack: whatever any of them sets goes back to its default first. The rest is kept."""
    defaults, values = Params().model_dump(mode="json"), params.model_dump(mode="json")
    for other in _profiles().values():
        values = _merge(values, _pick(defaults, other))
    return _check(_merge(values, profile(name)), f"the profile {name}")


def assignment(text: str) -> Mapping[str, Any]:
    """Turns `a.b=1` into {"a": {"b": 1}}."""
    key, equals, value = text.partition("=")
    if not equals:
        raise CxreportError(f"--set takes KEY=VALUE, such as evaluate.test=false, not '{text}'.")
    try:
        change = YAML(typ="safe").load(value)
    except (YAMLError, ValueError) as error:  # the second is for a date such as 2024-13-01
        raise CxreportError(f"The value for {key} is not valid YAML. Put it in double quotes.") from error
    for part in reversed(key.strip().split(".")):
        change = {part: change}
    return change


def save(params: Params, path: Path) -> None:
    """Writes every setting, since DVC reads the file too. Comments that are already there stay."""
    yaml = YAML()
    yaml.width = 200
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = (path.exists() and _read(path, yaml)) or CommentedMap()
    _fill(document, params, indent=0)
    text = io.StringIO()
    yaml.dump(document, text)
    atomic.write_text(path, text.getvalue())


def _profiles() -> dict[str, Mapping[str, Any]]:
    files = sorted(PROFILES.glob("*.yaml"))
    return {"default": {}} | {file.stem: _read(file, YAML(typ="safe")) for file in files}


def _pick(values: Any, keys: Any) -> Any:
    """The part of one tree that another names."""
    if not (isinstance(values, Mapping) and isinstance(keys, Mapping)):
        return values
    return {key: _pick(values[key], keys[key]) for key in keys}


def _fill(document: CommentedMap, settings: Settings, indent: int) -> None:
    values = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        if name not in document and field.description:
            document.yaml_set_comment_before_after_key(name, before=field.description, indent=indent)
        group = getattr(settings, name)
        if isinstance(group, Settings):
            _fill(document.setdefault(name, CommentedMap()), group, indent + 2)
        elif name not in document or document[name] != values[name]:
            document[name] = values[name]


def _read(path: Path, yaml: YAML) -> Any:
    try:
        return yaml.load(path.read_bytes()) or {}
    except (YAMLError, ValueError) as error:
        raise CxreportError(f"{path.name} is not valid YAML. Mend it here: {error}") from error


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: _merge(base.get(key), value) for key, value in changes.items()}}


def _check(values: Any, origin: str) -> Params:
    try:
        # Merged first, so that a group with defaults of its own keeps them for the keys left out.
        return Params.model_validate(_merge(Params().model_dump(mode="json"), values))
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise CxreportError(f"Mend {origin}. {'. '.join(faults)}.") from error
