"""Where rewritten files go: in place, into a new tree, or nowhere."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from masklint.fixing.journal import Role
from masklint.fixing.new_tree import NewTree
from masklint.fixing.plan import SetPlan
from masklint.fixing.remembering import Setting, holder_of
from masklint.fixing.store import Store
from masklint.fixing.transaction import Transaction
from masklint.storage.paths import ancestors, is_within, join


class Write(NamedTuple):
    path: str
    new_path: str
    #: None if the file is new.
    original: bytes | None
    data: bytes
    role: Role = "mask"
    #: For a class table: the folders of the masks that it describes.
    follows: Sequence[str] = ()
    #: For a config: what changes in it.
    settings: Sequence[Setting] = ()


class Nowhere:
    """A dry run, and what every destination can do."""

    def add(self, write: Write) -> None:
        pass

    def commit(self) -> list[str]:
        """Returns the paths that had to be left alone after all."""
        return []


class ToNewTree(Nowhere):
    def __init__(self, tree: NewTree) -> None:
        self.tree = tree

    def add(self, write: Write) -> None:
        self.tree.add(write.path, write.new_path, write.data)

    def commit(self) -> list[str]:
        return self.tree.commit()


class InPlace(Nowhere):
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
            holder = backup_dir or _dvc_project(root) or holder_of(root, [p.masks for p in plans])
            store = Store(holder, chosen=bool(backup_dir))
            if all(store.folder != other.folder for other in self._stores.values()):
                stack.enter_context(store.locked())
            self._stores[root] = store
            self._transactions[root] = stack.enter_context(Transaction(store, root, time))

    @property
    def stores(self) -> list[Store]:
        """Those that this run keeps originals in."""
        return [self._stores[root] for root, own in self._transactions.items() if own.has_entries]

    def _transaction_of(self, path: str) -> Transaction:
        return next(own for root, own in self._transactions.items() if is_within(path, root))

    def add(self, write: Write) -> None:
        transaction = self._transaction_of(write.path)
        transaction.add(*write[:-1])
        for setting in write.settings:
            transaction.note_setting(write.path, *setting)

    def commit(self) -> list[str]:
        for plan in self._plans:
            folder, cleaning = plan.masks.layout.folder, plan.values.cleaning
            if cleaning.mapping:
                later = plan.values.only is not None
                self._transaction_of(folder).note_renumbering(
                    folder, cleaning.scheme.colour, cleaning.mapping, later
                )
        for transaction in self._transactions.values():
            transaction.secure()
        return [path for own in self._transactions.values() for path in own.replace_files()]


def _dvc_project(root: str) -> str | None:
    """DVC versions all that lies in a data folder, but nothing at the top of its project."""
    return next((at for at in ancestors(root) if os.path.isdir(join(at, ".dvc"))), None)
