"""One vector for each study's frontal view. `encode` saves them, and reading them needs no torch."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cxreport.workspace import Workspace


def save(workspace: Workspace, studies: pd.Series, vectors: np.ndarray) -> None:
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    pq.write_table(pa.table({"study": studies, "embedding": column}), _file(workspace), use_dictionary=False)


def load(workspace: Workspace) -> pd.DataFrame:
    """A row for each study, indexed by its pseudonym, and a column for each dimension."""
    table = pq.read_table(_file(workspace))
    vectors = table["embedding"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    return pd.DataFrame(vectors, index=pd.Index(table["study"].to_pylist(), name="study"))


def _file(workspace: Workspace) -> Path:
    return workspace.output("encode") / "embeddings.parquet"
