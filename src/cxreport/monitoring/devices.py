"""A label for a device that is safe in a log, a page or a message, whatever its header says."""

import hashlib
import re

from cxreport.text.word_lists import word_set

LABEL_PATTERN = r"^[a-z]+-[0-9a-f]{6}$"
_MAKERS = word_set("device_makers")


def device_label(device: str | None) -> str | None:
    """The maker, if it is a known one, and a digest of the header's manufacturer and model.

    It uses no site key, so that a bundle's reference names a device as every site's log does.
    """
    if not device:
        return None
    words = re.findall(r"\w+", device.lower())
    maker = next((word for word in words if word in _MAKERS), "device")
    return f"{maker}-{hashlib.blake2b(' '.join(words).encode(), digest_size=3).hexdigest()}"
