"""How models are scored."""

from cxreport.settings import Settings


class EvaluateSettings(Settings):
    pass
