"""The errors that users are meant to see. Anything else is a bug."""


class CxreportError(Exception):
    """Its message is a sentence that names the cause and the way out, and holds no patient data."""


class Refusal(CxreportError):
    """One input that cannot be used. The run or the batch goes on without it."""

    def __init__(self, code: str, message: str, image: int | None = None) -> None:
        super().__init__(code, message, image)
        self.code = code
        self.message = message
        self.image = image  # the index of the image at fault, where one of a study's is

    def __str__(self) -> str:
        return self.message


def check_format(stored: object, version: int, newest_known: int) -> None:
    """Every stored format carries a version. `stored` names the file or folder."""
    if version > newest_known:
        raise CxreportError(f"{stored} was written by a newer cxreport. Upgrade this one.")
