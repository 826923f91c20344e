"""Where rewritten files go: in place, into a new tree, or nowhere."""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Protocol

from masklint.config.paths import absolute, common_folder, is_within, join, parent, relative
from masklint.dataset.storage import Listing
from masklint.errors import MasklintError
from masklint.fixing.journal import Choice
from masklint.fixing.plan import SetPlan
from masklint.fixing.store import Store
from masklint.fixing.transaction import Transaction


class Destination(Protocol):
    def add(self, path: str, new_path: str, original: bytes, data: bytes) -> None: ...

    def commit(self) -> list[str]:
        """Returns the paths that had to be left alone after all."""


class Nowhere:
    def add(self, path: str, new_path: str, original: bytes, data: bytes) -> None:
        pass

    def commit(self) -> list[str]:
        return []


class InPlace:
    """One transaction per dataset root. Every original is durable before any file is replaced."""

    def __init__(
        self,
        stack: ExitStack,
        plans: Sequence[SetPlan],
        roots: Iterable[str],
        backup_dir: str | None,
        time: int,
    ) -> None:
        self._plans = plans
        self._stores: dict[str, Store] = {}
        self._transactions: dict[str, Transaction] = {}
        for root in roots:
            store = Store(backup_dir, chosen=True) if backup_dir else Store(_holder(root, plans))
            if all(store.folder != other.folder for other in self._stores.values()):
                stack.enter_context(store.locked())
            self._stores[root] = store
            self._transactions[root] = stack.enter_context(Transaction(store, root, time))

    @property
    def stores(self) -> list[Store]:
        return list(self._stores.values())

    def _root_of(self, path: str) -> str:
        return next(root for root in self._stores if is_within(path, root))

    def add(self, path: str, new_path: str, original: bytes, data: bytes) -> None:
        self._transactions[self._root_of(path)].add(path, new_path, original, data)

    def commit(self) -> list[str]:
        for plan in self._plans:
            folder, recipe = plan.masks.layout.folder, plan.recipe
            if recipe.mapping:
                transaction = self._transactions[self._root_of(folder)]
                transaction.note_renumbering(folder, recipe.scheme.colour, recipe.mapping)
        for transaction in self._transactions.values():
            transaction.secure()
        for plan in self._plans:
            folder = plan.masks.layout.folder
            self._stores[self._root_of(folder)].remember(folder, plan.choice)
        return [path for own in self._transactions.values() for path in own.replace_files()]


def _holder(root: str, plans: Sequence[SetPlan]) -> str:
    """Loaders that list a folder of masks or images choke on any other entry in it."""
    layouts = [plan.masks.layout for plan in plans]
    crowded = any(parent(path) == root for own in layouts for path in (*own.pairs, *own.images))
    return parent(root) if crowded else root


def outermost(roots: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for root in sorted(set(roots)):
        if not any(is_within(root, other) for other in kept):
            kept.append(root)
    return kept


class NewTree:
    """A complete copy of the dataset, with the rewritten files in place of the old."""

    def __init__(
        self,
        output: str,
        roots: Iterable[str],
        listings: Sequence[Listing],
        plans: Sequence[SetPlan],
    ) -> None:
        self._output, self._root, self._plans = output, common_folder(roots), plans
        self._masks = {path for plan in plans for path in plan.masks.layout.pairs}
        if os.path.lexists(output) and (not os.path.isdir(output) or os.listdir(output)):
            raise MasklintError(f"{output} exists and is not empty. Give --output a new folder.")
        self._pictures = {path for listing in listings for path in listing.paths()}
        others = {path for listing in listings for path in listing.others}
        self._pending = {path for path in self._pictures | others if is_within(path, self._root)}
        self._folders: set[str] = set()

    def place(self, path: str) -> str:
        return join(self._output, relative(path, self._root))

    def _prepare(self, path: str) -> str:
        target = self.place(path)
        if parent(target) not in self._folders:
            os.makedirs(parent(target), exist_ok=True)
            self._folders.add(parent(target))
        return target

    def add(self, path: str, new_path: str, original: bytes, data: bytes) -> None:
        with open(self._prepare(new_path), "xb") as file:
            file.write(data)
        self._pending.discard(path)

    def commit(self) -> list[str]:
        for path in sorted(filter(os.path.isfile, self._pending)):
            target = self._prepare(path)
            # Masks and lists get edited, and an edit would reach a linked source.
            if path in self._pictures and path not in self._masks:
                try:
                    os.link(os.path.realpath(path), target)
                    continue
                except OSError:  # another disk, or one without links
                    pass
            shutil.copyfile(path, target)
        chosen = [plan for plan in self._plans if plan.choice != Choice()]
        if chosen and _holder(self._root, self._plans) == self._root:
            with (store := Store(self._output)).locked():
                for plan in chosen:
                    store.remember(absolute(self.place(plan.masks.layout.folder)), plan.choice)
        return []
