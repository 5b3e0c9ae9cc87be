"""How models are trained."""

from cxreport.settings import Settings


class TrainSettings(Settings):
    pass
