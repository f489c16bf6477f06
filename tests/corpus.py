"""Where the public .vox and glTF files lie, for the tests that read them."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus of public files is not at ../shared/corpus"
)


def expected(kind):
    """Return the expected values by file for "vox" or "gltf"; empty without the corpus."""
    path = CORPUS / kind / "expected.json"
    if not path.exists():
        return {}
    return json.loads(path.read_text(encoding="utf-8"))["files" if kind == "vox" else "models"]
