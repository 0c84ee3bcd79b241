"""Finds a page's examples, and runs them against a server.

Every `python` and `js` block is run, and every `sh` block that calls curl. Comments on the lines
just above a block change that:

    <!-- not run: why -->     only shown
    <!-- status: 422 -->      curl gets this error; any other from 400 up fails the block
    <!-- prints: text -->     the output holds this text

A comment that starts with the line `<!-- setup` holds a block that is run but not shown. A page's
Python blocks share their variables, except those that use another server's client.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from tests.harness import environment
from tests.service.protocols.client_programs import WITH_CLIENTS

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]

_TABLES = "service/analogizer_service/examples"
_BLOCK = re.compile(
    r"^(?P<notes>(?: *<!--.*\n+)*)"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>(?:.*\n)*?)(?P=indent)```",
    re.MULTILINE,
)
_NOTE = re.compile(r"<!-- *(not run|status|prints): *(.*?) *-->")
_LANGUAGES = {"sh": "sh", "bash": "sh", "shell": "sh", "js": "js", "javascript": "js"}
_ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1):8000\b")
_OTHER_ADDRESS = re.compile(r"\w+://(?!OURS)[^\s'\"`{$]+|\b[a-z][\w.-]*:\d{4,5}\b")

# Notes each reply's status in a file, and leaves curl's own output and exit status alone.
_SHELL_START = """set -e
curl() { command curl -q --no-progress-meter --noproxy '*' -D "$(mktemp -p "$HEADERS")" "$@"; }
"""
# Runs each file that is named on its input, all in one namespace, and marks where each ended.
_PYTHON_SESSION = """
import sys
names = {"__name__": "__main__"}
for line in sys.stdin:
    with open(line.strip()) as file:
        exec(compile(file.read(), file.name, "exec"), names)
    print("\\n" + sys.argv[1], flush=True)
"""
_END = "-- the block has ended --"


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    code: str
    notes: list

    def noted(self, kind):
        return [text for name, text in self.notes if name == kind]


def examples_in(text, name):
    """The blocks that are to be run, in their order."""
    found = []
    for block in _BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("code"))
        language = _LANGUAGES.get(block["language"], block["language"])
        code = textwrap.dedent(block["code"])
        example = Example(f"{name}:{line}", language, code, _NOTE.findall(block["notes"]))
        runs = language in ("python", "js") or (language == "sh" and re.search(r"\bcurl\b", code))
        if runs and not example.noted("not run"):
            found.append(example)
    return found


def examples_of(page):
    return examples_in(page.read_text(), page.name)


class Reader:
    """Someone who types a page's examples, in a folder that holds only the example tables."""

    def __init__(self, folder, port):
        self._scratch, self._home = folder, folder / "home"
        self._address = f"127.0.0.1:{port}"
        self._python = None
        shutil.copytree(ROOT / _TABLES, self._home / _TABLES)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._options = {
            "cwd": self._home,
            "env": environment() | {"PATH": path, "no_proxy": "127.0.0.1"},
            "text": True,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._python:
            self._python.kill()
            self._python.communicate()

    def follow(self, example):
        others = _OTHER_ADDRESS.findall(_ADDRESS.sub("OURS", example.code))
        assert not others, f"{example.place} names {others}: use localhost:8000, or 'not run'"
        run = {"sh": self._run_shell, "python": self._run_python, "js": self._run_node}
        succeeded, output = run[example.language](
            _ADDRESS.sub(self._address, example.code), example
        )
        assert succeeded, f"{example.place} failed:\n{example.code}\n{output[-3000:]}"
        for text in example.noted("prints"):
            assert text in output, f"{example.place} did not print {text!r}:\n{output[-3000:]}"

    def _run(self, *command):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=200, **self._options)
        return done.returncode == 0, done.stdout

    def _run_shell(self, code, example):
        headers = self._scratch / f"headers-{example.place}"
        headers.mkdir()
        succeeded, output = self._run("bash", "-c", f"HEADERS='{headers}'\n{_SHELL_START}{code}")
        replies = [file.read_text() for file in headers.iterdir()]
        errors = set(re.findall(r"^HTTP/\S+ ([45]\d\d)", "\n".join(replies), re.MULTILINE))
        # A call that reached no server, in a pipe, leaves only an empty file to show for it.
        as_said = all(replies) and errors == set(example.noted("status"))
        return succeeded and as_said, f"{output}\nError statuses: {sorted(errors)}"

    def _run_node(self, code, _):
        return self._run("node", "--input-type=module", "--eval", code)

    def _run_python(self, code, example):
        if re.search(r"^(import|from) (tritonclient|kserve)", code, re.MULTILINE):
            return self._run(*WITH_CLIENTS, "python", "-c", code)
        if self._python is None:
            command = [sys.executable, "-c", _PYTHON_SESSION, _END]
            self._python = subprocess.Popen(command, stdin=subprocess.PIPE, **self._options)
        source = self._scratch / example.place
        source.write_text(code)
        print(source, file=self._python.stdin, flush=True)
        output = ""
        for line in self._python.stdout:
            if line.strip() == _END:
                return True, output
            output += line
        return False, output
