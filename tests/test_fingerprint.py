import pytest

from cxreport.fingerprint import code_fingerprint

FILES = {
    "stages/first.py": "def run():\n    from cxreport.text import words\n",
    "stages/second.py": "import cxreport.params\n",
    "params.py": "from cxreport.text.words import LIST\n",
    "text/words.py": "LIST = 1\n",
    "text/lists/known.txt": "heart\n",
}


@pytest.mark.parametrize("changed", ["stages/first.py", "text/words.py", "text/lists/known.txt"])
def test_a_change_reaches_only_the_stages_that_use_it(tmp_path, changed):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def fingerprints():
        return [code_fingerprint(f"cxreport.stages.{stage}", tmp_path) for stage in ("first", "second")]

    first, second = fingerprints()
    (tmp_path / changed).write_text(FILES[changed] + "other = 2\n")
    assert fingerprints()[0] != first
    assert fingerprints()[1] == second
