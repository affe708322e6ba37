"""The files of a repository that we add, and users' files that removing a package would take with it.

A repository has the path of its `file`, its `text`, and the path of its `key` with `key_text`.
"""

import contextlib
import os
import shutil
from typing import Iterator, List

from .. import store
from ..machine import Facts, HostError, Machine


def write_scratch(keys: str, lists: str, repositories: List[Facts]) -> None:
    for repository in repositories:
        text = repository["text"]
        if "key_text" in repository:
            key = os.path.join(keys, os.path.basename(repository["key"]))
            store.write_atomically(key, repository["key_text"].encode(), 0o644)
            text = text.replace(repository["key"], key)
        store.write_atomically(os.path.join(lists, os.path.basename(repository["file"])), text.encode(), 0o644)


@contextlib.contextmanager
def listed(machine: Machine, repositories: List[Facts]) -> Iterator[None]:
    """Add the repositories. If the block fails they go again, since a bad one breaks every later package command."""
    before = {repository["file"]: machine.read(repository["file"]) for repository in repositories}
    for repository in repositories:
        if "key_text" in repository:
            store.write_atomically(machine.root + repository["key"], repository["key_text"].encode(), 0o644)
        store.write_atomically(machine.root + repository["file"], repository["text"].encode(), 0o644)
    try:
        yield
    except HostError:
        for path, text in before.items():
            if text:
                store.write_atomically(machine.root + path, text.encode(), 0o644)
            else:
                os.unlink(machine.root + path)
        raise


@contextlib.contextmanager
def kept(machine: Machine, paths: List[str]) -> Iterator[None]:
    present = [path for path in paths if machine.exists(path)]
    saved = [(machine.root + path, machine.link(path), store.back_up(machine, path)) for path in present]
    try:
        yield
    finally:
        for path, link, backup in saved:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if link and not os.path.lexists(path):
                os.symlink(link, path)
            if not os.path.exists(path):
                shutil.copy2(backup, path)


@contextlib.contextmanager
def unchanged(machine: Machine, paths: List[str]) -> Iterator[None]:
    """A package brings its own config where there is none, or the host still has another package's."""
    saved = {path: store.back_up(machine, path) if machine.exists(path) else os.devnull for path in paths}
    try:
        yield
    finally:
        for path, backup in saved.items():
            with open(backup, "rb") as stream:
                store.write_atomically(machine.root + machine.resolve(path), stream.read(), 0o644)
