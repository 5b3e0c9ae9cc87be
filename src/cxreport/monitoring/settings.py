"""How the service is watched."""

from cxreport.settings import Settings


class MonitorSettings(Settings):
    pass
