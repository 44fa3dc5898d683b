"""The manual's links lead somewhere."""

import pytest
from cli.conftest import ROOT
from manual import PAGES, README, Page

OTHERS = [Page(path) for folder in ("bench", "tests") for path in ROOT.glob(f"{folder}/**/*.md")]
OTHERS.append(Page(ROOT / "CHANGELOG.md"))


@pytest.mark.parametrize("page", PAGES + OTHERS, ids=lambda page: str(page.path.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    for link in page.links():
        if link.startswith("https://"):
            continue
        name, _, anchor = link.partition("#")
        target = page.path.parent / name if name else page.path
        assert target.exists(), link
        assert not anchor or anchor in Page(target).anchors(), link


def test_the_readme_links_to_every_page():
    pages = {str(page.path.relative_to(ROOT)) for page in PAGES if page is not README}
    assert pages <= set(README.links())
