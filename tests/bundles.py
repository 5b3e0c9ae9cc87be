"""Bundles with no model in them, for tests of what stores and moves bundles."""

from cxreport.inference.bundle import Bundle, Lineage


def sealed(folder, name="vti", weights=b"weights", synthetic=False):
    folder.mkdir(parents=True)
    (folder / "weights.safetensors").write_bytes(weights)
    return Bundle.seal(
        folder, name, synthetic, Lineage(data_hash="d", code_version="1", code_hash="c", params={})
    )
