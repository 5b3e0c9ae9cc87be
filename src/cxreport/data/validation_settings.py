"""What the data must satisfy before training."""

from cxreport.settings import Settings


class ValidationSettings(Settings):
    pass
