"""The warm process that forks a child for each fit. See `processes` for the trainer's side."""

import gc
import multiprocessing
import os
import select
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.reduction import recv_handle

from analogizer_service import logs
from analogizer_service.settings import Settings


class Nursery:
    def __init__(self, control: Connection, settings: Settings) -> None:
        self._control, self._settings = control, settings
        self._children: dict[Connection, BaseProcess] = {}
        self._dying: set[Connection] = set()

    def run(self) -> None:
        """Ends when the trainer closes the connection or dies, with no child left."""
        try:
            self._control.send(True)
            while True:
                self._attend()
        finally:
            for child in self._children.values():
                child.kill()
            for child in self._children.values():
                child.join()

    def _attend(self) -> None:
        exits = [child.sentinel for child in self._children.values()]
        ready = wait([self._control, *(self._children.keys() - self._dying), *exits])
        for lifeline, child in list(self._children.items()):
            if child.sentinel in ready:
                self._bury(lifeline)
            elif lifeline in ready:
                child.kill()
                self._dying.add(lifeline)
        if self._control in ready:
            self._fork()

    def _fork(self) -> None:
        from analogizer_service.jobs.child import prepare_for

        spec = self._control.recv()
        with Connection(recv_handle(self._control)) as messages:
            lifeline = Connection(recv_handle(self._control))
            prepare_for(spec)
            child = multiprocessing.get_context("fork").Process(
                target=self._in_child, args=(messages, lifeline)
            )
            child.start()
        self._children[lifeline] = child

    def _bury(self, lifeline: Connection) -> None:
        self._dying.discard(lifeline)
        child = self._children.pop(lifeline)
        child.join()
        with lifeline, suppress(ConnectionError):
            lifeline.send(child.exitcode)
        child.close()

    def _in_child(self, messages: Connection, lifeline: Connection) -> None:
        from analogizer_service.jobs.child import run_fit

        for inherited in (self._control, *self._children):
            inherited.close()
        threading.Thread(target=_exit_when_unwanted, args=(lifeline,), daemon=True).start()
        run_fit(messages, self._settings)


def _exit_when_unwanted(lifeline: Connection) -> None:
    """The nursery cannot kill its child while it is busy importing, or once it is dead."""
    nursery = multiprocessing.parent_process()
    assert nursery is not None
    wait([lifeline, nursery.sentinel])
    os._exit(1)


def _warm_up(control: Connection, settings: Settings) -> None:
    """This can take a minute if nothing is compiled yet, so watch for the trainer's death."""
    warm = threading.Event()

    def watch() -> None:
        hangup = select.poll()
        hangup.register(control, select.POLLHUP)
        while not warm.wait(0.1):
            if hangup.poll(0):
                os._exit(0)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    from analogizer_service.jobs.child import prepare

    prepare(settings)
    warm.set()
    watcher.join()
    # A child's collector would otherwise touch, and so copy, every page that holds an object.
    gc.freeze()


def main() -> None:
    control = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        settings: Settings = control.recv()
        logs.configure(settings.log_level)
        _warm_up(control, settings)
        Nursery(control, settings).run()
    # Unloading the compiler takes longer than anything left to save.
    os._exit(0)


if __name__ == "__main__":
    main()
