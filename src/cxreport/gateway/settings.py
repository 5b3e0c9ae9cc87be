"""How the service runs."""

from cxreport.settings import Settings


class ServeSettings(Settings):
    pass
