"""What the promotion gate asks."""

from cxreport.settings import Settings


class PromoteSettings(Settings):
    pass
