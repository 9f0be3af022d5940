"""What marking an existing text must leave alone."""

import pytest

from pasa_core.rewriting.protected import editable_words


@pytest.mark.parametrize(
    "kept",
    [
        "Mary Shelley", "Bank of the West", "iPhone", "over 12 miles", "twenty five thousand", "not", "$5 million",
        '"quite true, she said"', "“quite\ntrue”", "'quite true'", "‘it’s quite true’", "« quite true »",
        "`print some words`", "\n```\nsome code\n\nmore code\n```\n", "\n    indented code\n", "\n> quoted words\n",
        "\nresult = some value\n", "<code>some code</code>", '<a title="some words" hidden>',
        "https://example.org/some/page", "someone@example.org", "some_name", "some.name", "well-known", "don't",
        "[some words](https://example.org)", "nearly three metres", "Twelve miles",
        '"quite true.\n\nstill quoted"', "“quite true.\n\nstill\n\nquoted.”",
    ],
)  # fmt: skip
def test_only_the_words_around_it_may_change(kept):
    text = f"people walked. {kept} , then rested"
    assert [text[slice(*span)] for span in editable_words(text)] == ["people", "walked", "then", "rested"]


def test_an_open_quotation_runs_to_the_end_of_its_paragraph():
    text = "said: “these words\nstay\n\nothers change “but these stay”"
    assert [text[slice(*span)] for span in editable_words(text)] == ["said", "others", "change"]
