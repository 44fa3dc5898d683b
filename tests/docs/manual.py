"""The manual's examples, links and words of code.

An example runs in a copy of files/, through the function for its language in runners.sh. An
indented block is shell, a `text` block is output, and in a `console` block the output is compared,
with `...` for any lines. Launchers and `sudo` have stand-ins, and `watch` and `serve` are ended at
their first output. Marks go in HTML comments just above an example, one to a line:

    set-up: NAME...       first run these functions of set_ups.sh
    within: NAME          put the fragment into this program of within/; for C, `main` by default
    prints: REGEX         what its output has to contain
    output of: COMMAND    the output that is shown has to be this command's
    examples              above a table: run the code in its last column
    run by: FILE[::TEST]  that test or benchmark does the same, so it is not run here
    benchmark             it takes a GPU or minutes, so only its script and arguments are checked
"""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cli.conftest import ROOT
from markdown_it import MarkdownIt

MARKS = {"set-up", "within", "prints", "output of", "run by", "benchmark", "examples"}


@dataclass
class Example:
    place: str
    language: str
    text: str
    marks: dict


def read_marks(place, html):
    marks = dict(re.findall(r"<!-- ([^:]+?)(?:: (.*?))? -->", html))
    assert marks and set(marks) <= MARKS, f"{place}: a comment that is no mark: {html}"
    return marks


class Page:
    def __init__(self, path: Path):
        self.path = path
        self.name = path.name
        self.tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())

    def place(self, token):
        return f"{self.name}:{token.map[0] + 1}"

    def examples(self):
        """Every block of code, and the code in the last column of a table that is so marked."""
        marks, table_marks = {}, {}
        for index, token in enumerate(self.tokens):
            if token.type == "html_block":
                marks |= read_marks(self.place(token), token.content)
                continue
            if token.type in ("fence", "code_block"):
                yield Example(self.place(token), token.info or "sh", token.content, marks)
            elif token.type == "table_open":
                assert not marks or "examples" in marks, f"{self.place(token)}: stray marks"
                table_marks = marks
            elif marks:
                raise AssertionError(f"{self.place(token)}: marks must come before an example")
            elif token.type == "tr_close" and table_marks:
                cell = self.tokens[index - 2]
                for span in cell.children:
                    if span.type == "code_inline":
                        yield Example(self.place(cell), "sh", span.content, table_marks)
            marks = {}

    def inline(self, *types):
        for token in self.tokens:
            yield from (child for child in token.children or () if child.type in types)

    def spans(self):
        return [span.content for span in self.inline("code_inline")]

    def code(self):
        return self.spans() + [t.content for t in self.tokens if t.type in ("fence", "code_block")]

    def links(self):
        return [t.attrs.get("href") or t.attrs["src"] for t in self.inline("link_open", "image")]

    def anchors(self):
        """As GitHub makes them."""
        seen = Counter()
        for opening, heading in zip(self.tokens, self.tokens[1:], strict=False):
            if opening.type == "heading_open":
                text = "".join(child.content for child in heading.children).lower()
                anchor = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")
                yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
                seen[anchor] += 1


README = Page(ROOT / "README.md")
PAGES = [README, Page(ROOT / "CONTRIBUTING.md"), *map(Page, sorted(ROOT.glob("docs/*.md")))]
