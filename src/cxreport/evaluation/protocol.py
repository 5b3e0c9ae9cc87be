"""What must be the same for two scores to be compared."""

from collections.abc import Iterable

from pydantic import BaseModel

from cxreport.evaluation.clinical import Labels
from cxreport.text.labeler import VERSION, positives
from cxreport.text.tokens import Style


class Protocol(BaseModel, frozen=True):
    split: str
    sections: str
    tokens: Style
    labeler: str = VERSION
    uncertain_is_present: bool

    def labels(self, texts: Iterable[str]) -> Labels:
        """By the installed labeler, which reads each distinct text once."""
        distinct: dict[str, int] = {}
        rows = [distinct.setdefault(text, len(distinct)) for text in texts]
        return positives(distinct, uncertain=self.uncertain_is_present)[rows]

    def __str__(self) -> str:
        policy = "present" if self.uncertain_is_present else "absent"
        return (
            f"split: {self.split}; sections: {self.sections}; tokens: {self.tokens}; "
            f"labeler: {self.labeler}; uncertain counts as {policy}"
        )
