"""How models are scored."""

from pydantic import Field

from cxreport.settings import Settings

MIN_SHUFFLES = 20
MIN_PATIENTS = 20
"""With fewer, resampling gives intervals that are too narrow to tell a lead from chance."""


class EvaluateSettings(Settings):
    test: bool = True
    """Draft and score the test split. Turn it off while you tune, and on to report."""
    meteor: bool = True
    """Compute METEOR. It needs Java, and a few seconds to start."""
    uncertain_is_present: bool = True
    """Count a hedged finding ("possible pneumonia") as present, in references and drafts alike."""
    shuffles: int = Field(default=MIN_SHUFFLES, ge=MIN_SHUFFLES)
    """How often the images are shuffled among the studies, for each model's own control."""
