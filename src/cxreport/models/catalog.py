"""Every model by name. A new one needs a line here and a field in `ModelsSettings`."""

from collections.abc import Callable

from cxreport.models.baselines import ImgAttn, ImgRnn
from cxreport.models.contract import ReportModel
from cxreport.models.orthogonal import Orthogonal
from cxreport.models.settings import ModelsSettings
from cxreport.models.vti import Vti
from cxreport.text.vocabulary import Vocabulary

MODELS: dict[str, Callable[..., ReportModel]] = {
    "vti": Vti,
    "orthogonal": Orthogonal,
    "img_rnn": ImgRnn,
    "img_attn": ImgAttn,
}


def build_model(
    name: str, settings: ModelsSettings, vocabulary: Vocabulary, feature_width: int, regions: int
) -> ReportModel:
    """An untrained model for features of shape [regions, feature_width]."""
    own = settings.of(name)
    return MODELS[name](own, vocabulary, feature_width, regions)
