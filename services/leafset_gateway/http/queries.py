"""A query parameter that a route does not know is refused: ignored, a filter would select all."""

from fastapi import Request
from fastapi.dependencies.models import Dependant

from leafset.errors import OptionError
from leafset.wording import listed

_PREFIX = "/v1/"
_LONGEST_NAME = 64


async def refuse_unknown_parameters(request: Request) -> None:
    if not (request.scope["query_string"] and request.scope["path"].startswith(_PREFIX)):
        return
    known = _parameters_of(request.scope["route"].dependant)
    if unknown := [name[:_LONGEST_NAME] for name in request.query_params if name not in known]:
        takes = ", ".join(sorted(known)) or "none"
        raise OptionError(
            "invalid_request",
            f"{listed(unknown)}: no such query parameter; this route takes {takes}",
        )


def _parameters_of(dependant: Dependant) -> set[str]:
    own = {field.alias for field in dependant.query_params}
    return own.union(*map(_parameters_of, dependant.dependencies))
