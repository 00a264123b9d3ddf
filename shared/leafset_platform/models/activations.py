"""Which model is active for whom: the last of a history, which a rollback takes off.

The operator keeps the common history. A client follows that one until it changes its model, and
from then on has its own, which begins as a copy.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from leafset_platform.db.tables import activations, now
from leafset_platform.errors import Conflict

ACTIVE_ID = (
    sa.select(activations.c.model_id)
    .where(
        activations.c.client_id.is_(None)
        | (activations.c.client_id == sa.bindparam("client_id", type_=sa.Text))
    )
    .order_by(activations.c.client_id.is_(None), activations.c.number.desc())
    .limit(1)
)


class Activation(NamedTuple):
    model_id: str
    command_id: str | None = None
    """Of the operator's command that made it. Later commands have greater ids."""
    activated_at: datetime | None = None


History = tuple[Activation, ...]


@dataclass(frozen=True)
class Histories:
    by_client: Mapping[str | None, History]
    """The common history is under None."""

    @classmethod
    def read(cls, connection: sa.Connection) -> "Histories":
        found: dict[str | None, History] = defaultdict(tuple)
        for row in connection.execute(activations.select().order_by(activations.c.number)):
            found[row.client_id] += (Activation(row.model_id, row.command_id, row.activated_at),)
        return cls(dict(found))

    def write(self, connection: sa.Connection, stored: "Histories") -> None:
        for client_id in {*self.by_client, *stored.by_client}:
            history = self.by_client.get(client_id, ())
            if history != stored.by_client.get(client_id):
                connection.execute(activations.delete().where(activations.c.client_id == client_id))
                for entry in history:
                    connection.execute(
                        activations.insert().values(client_id=client_id, **entry._asdict())
                    )

    @property
    def active(self) -> dict[str | None, str]:
        """Model ids by client. None stands for the clients that have no choice of their own."""
        return {client_id: history[-1].model_id for client_id, history in self.by_client.items()}

    def of(self, client_id: str | None) -> History:
        if client_id in self.by_client:
            return self.by_client[client_id]
        return tuple(entry._replace(command_id=None) for entry in self.by_client.get(None, ()))

    def activating(
        self, model_id: str, client_ids: Iterable[str | None], command_id: str | None = None
    ) -> "Histories":
        changed = {}
        for client_id in client_ids:
            history = self.of(client_id)
            is_active = history and history[-1].model_id == model_id
            changed[client_id] = (
                history if is_active else (*history, Activation(model_id, command_id, now()))
            )
        return Histories({**self.by_client, **changed})

    def rolled_back(self, *client_ids: str | None) -> "Histories":
        """A client whose history is then the common one follows that again."""
        shortened = {each: _before_its_last_model(self.of(each)) for each in client_ids}
        if not shortened or not all(shortened.values()):
            raise Conflict("no_earlier_model", "no other model was active before this one")
        histories = {**self.by_client, **shortened}
        for client_id in filter(None, client_ids):
            if _model_ids(histories[client_id]) == _model_ids(histories[None]):
                del histories[client_id]
        return Histories(histories)

    def last_commanded(self) -> list[str | None]:
        """Whose active model the operator set last, of those who had another before."""
        commands = {
            client_id: history[-1].command_id
            for client_id, history in self.by_client.items()
            if history[-1].command_id and _before_its_last_model(history)
        }
        last = max(filter(None, commands.values()), default=None)
        return [client_id for client_id, command_id in commands.items() if command_id == last]


def _before_its_last_model(history: History) -> History:
    """One model may stand twice in a row, once the model between was removed."""
    others = [at for at, entry in enumerate(history) if entry.model_id != history[-1].model_id]
    return history[: others[-1] + 1] if others else ()


def _model_ids(history: History) -> list[str]:
    return [entry.model_id for entry in history]
