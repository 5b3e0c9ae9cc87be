"""Train, evaluate, serve and monitor models that draft chest X-ray reports."""

import os

# Every entry point passes through here before it imports a dependency that would report home.
os.environ.update(
    DO_NOT_TRACK="1",
    DVC_NO_ANALYTICS="1",
    GX_ANALYTICS_ENABLED="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
)

# Once glibc has freed a block this large, it keeps smaller ones for reuse (mallopt(3), M_MMAP_THRESHOLD).
# Until then it hands them back to the system, and each image costs thousands of page faults.
bytes(30 << 20)
