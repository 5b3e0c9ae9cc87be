"""Every signal that is watched: those measured on a study, and those that only the service knows."""

from cxreport.inference.signals import SIGNALS, Meaning, finding_signal
from cxreport.text.findings import ABNORMAL

OF_DRAFTS = {
    **{name: signal.meaning for name, signal in SIGNALS.items()},
    "device": Meaning("inputs", "The device is {}", "category"),
}
OF_REQUESTS = {
    "outcome": Meaning("service", "The outcome is '{}'", "category"),
    "slow": Meaning("service", "The answer is slow", "flag"),
}
OF_FEEDBACK = {
    "edit_rate": Meaning("feedback", "The share of words that the reader changed is {}"),
    "findings_added": Meaning("feedback", "The reader added {} findings"),
    "findings_removed": Meaning("feedback", "The reader removed {} findings"),
    **{
        f"{change}_{finding_signal(name)}": Meaning("feedback", f"The reader {change} {name.lower()}", "flag")
        for change in ("added", "removed")
        for name in ABNORMAL
    },
}
WATCHED = OF_DRAFTS | OF_REQUESTS | OF_FEEDBACK
