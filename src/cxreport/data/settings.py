"""Where the data is, and how it is read."""

from cxreport.settings import Settings


class DataSettings(Settings):
    pass
