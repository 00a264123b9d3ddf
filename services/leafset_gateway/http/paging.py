"""Lists are paged by cursor."""

from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, Field

_Item = TypeVar("_Item")

Cursor = Annotated[
    str | None, Query(pattern=r"^[0-9a-z]{1,64}$", description="`next_cursor` of the last page.")
]
Limit = Annotated[int, Query(ge=1, le=200, description="The most items on a page.")]
DEFAULT_LIMIT = 50


class Page(BaseModel, Generic[_Item]):
    items: list[_Item]
    next_cursor: str | None = Field(
        description="Null on the last page. Any other may be short, or even empty."
    )
