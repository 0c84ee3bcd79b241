import re

import pytest


def test_the_page_forbids_inline_code_and_other_origins(api):
    policy = api.get("/ui", follow_redirects=True).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert set(re.findall(r" ([^ ;]+);", policy)) == {"'none'", "'self'", "'script'"}
    assert "unsafe" not in policy


def test_an_unchanged_file_is_not_sent_again(api):
    first = api.get("/ui/js/main.js")
    assert first.headers["Content-Type"].startswith("text/javascript")
    again = api.get("/ui/js/main.js", headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status_code, again.content) == (304, b"")


@pytest.mark.parametrize("path", ["nothing.js", "js", "pages.py", "..%2Fpages.py"])
def test_only_the_console_s_own_files_are_served(api, path):
    assert api.get(f"/ui/{path}").json()["code"] == "not_found"
