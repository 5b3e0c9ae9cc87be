"""How report text is prepared."""

from cxreport.settings import Settings


class TextSettings(Settings):
    pass
