"""The errors that users are meant to see. Anything else is a bug."""


class CxreportError(Exception):
    """Its message is a sentence that names the cause and the way out, and holds no patient data."""


class Refusal(CxreportError):
    """One input that cannot be used. The run or the batch goes on without it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
