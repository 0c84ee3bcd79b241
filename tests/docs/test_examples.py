import shutil

import pytest

from tests.docs.examples import PAGES, README, Reader, examples_in, examples_of
from tests.harness import Server

PAGES_WITH_EXAMPLES = [page for page in PAGES if examples_of(page)]


@pytest.fixture(scope="module")
def after_quick_start(tmp_path_factory):
    """The data folder of a server on which the README has been followed."""
    folder = tmp_path_factory.mktemp("readme")
    with Server(folder, workers=1) as server, Reader(folder, server.port) as reader:
        for example in examples_of(README):
            reader.follow(example)
        server.stop()
    return server.data_dir


def test_the_readme_s_examples_work(after_quick_start):
    assert examples_of(README), "the README has no quick start"
    assert any(after_quick_start.iterdir())


@pytest.mark.parametrize(
    "page", [page for page in PAGES_WITH_EXAMPLES if page != README], ids=lambda page: page.stem
)
def test_a_page_s_examples_work(page, after_quick_start, tmp_path):
    examples = examples_of(page)
    if shutil.which("node") is None and any(example.language == "js" for example in examples):
        pytest.skip("needs Node.js")
    shutil.copytree(after_quick_start, tmp_path / "data")
    with Server(tmp_path, workers=1) as server, Reader(tmp_path, server.port) as reader:
        for example in examples:
            reader.follow(example)


def test_curl_python_and_javascript_all_have_examples():
    languages = {example.language for page in PAGES for example in examples_of(page)}
    assert languages == {"sh", "python", "js"}


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ncurl localhost:8000/api/v1/models/absent | cat\n```",
        "<!-- status: 404 -->\n```sh\ncurl localhost:8000/healthz\n```",
        "<!-- prints: ready -->\n```sh\ncurl localhost:8000/healthz\n```",
        "```sh\ncurl -T absent.csv localhost:8000/api/v1/datasets/x | cat\n```",
        "```python\nassert 1 > 2\n```",
        "```python\naddress = 'http://elsewhere.invalid'\n```",
    ],
)
def test_a_wrong_example_fails(text, server, tmp_path):
    (example,) = examples_in(text, "page.md")
    with Reader(tmp_path, server.port) as reader, pytest.raises(AssertionError, match=r"page\.md"):
        reader.follow(example)
