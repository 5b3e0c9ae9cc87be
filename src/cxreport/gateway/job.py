"""What the gateway and a TorchServe worker say to each other."""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from cxreport.inference.draft import Draft, Refused

# Holds the site's Limits as JSON. Only the gateway sets it, and only then does a worker open a Job's files.
LIMITS_VARIABLE = "CXREPORT_GATEWAY_LIMITS"
BATCH_HEADER = "x-batch-size"
SIGNALS_HEADER = "x-signals"  # JSON. They go to the log, and are no part of the draft that a caller gets.

Answer = Draft | Refused
ANSWER: TypeAdapter[Answer] = TypeAdapter(Answer)


class Job(BaseModel):
    """A Study whose images stay in files, so no large body passes through the JVM."""

    images: list[Path]
    indication: str = ""
    variants: int = 0
    heat_maps: bool = False
