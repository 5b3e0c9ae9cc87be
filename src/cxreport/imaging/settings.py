"""How pixels are rendered."""

from cxreport.settings import Settings


class PixelRecipe(Settings):
    pass


class PhantomSettings(Settings):
    pass
