"""Which encoder sees the images."""

from cxreport.settings import Settings


class EncoderSettings(Settings):
    pass
