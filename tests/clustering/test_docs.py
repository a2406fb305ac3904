import doctest
from pathlib import Path


def test_the_documented_examples_run():
    docs_path = Path(__file__).parents[2] / "docs" / "clustering.md"
    # A closing fence would otherwise be read as part of the expected output.
    text = docs_path.read_text().replace("```", "")
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, docs_path.name, str(docs_path), 0)
    )
    assert result.attempted
    assert not result.failed
