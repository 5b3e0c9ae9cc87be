"""Each model's settings."""

from cxreport.settings import Settings


class ModelsSettings(Settings):
    pass
