"""The types of what programs send. Each admits only what both databases can store."""

from datetime import date, datetime
from typing import Annotated, Literal

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

from topictree_site.library.search.query import LONGEST_QUERY
from topictree_site.readers.limits import TEXT_CHARACTERS

# In the first and the last year, a change of time zone can leave the calendar.
_YEARS = range(2, 9999)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise PydanticCustomError("nul", _("Text cannot hold the character U+0000"))
    return text


def _read_moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise PydanticCustomError("date", _("Write a date as 2024-03-01 or 2024-03-01T09:30:00Z")) from None
    if moment.year not in _YEARS:
        raise PydanticCustomError("year", _("The year must lie between 2 and 9998"))
    return moment if moment.tzinfo else timezone.make_aware(moment)


def _read_day(value: object) -> date:
    return _read_moment(value).date()


Id = Annotated[int, Field(ge=1, le=2**53 - 1)]  # the largest that every JSON reader keeps exact
Offset = Annotated[int, Field(ge=0, le=10**9)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
# Any constraint also makes pydantic refuse half a surrogate pair.
Word = Annotated[str, Field(max_length=100), AfterValidator(_without_nul)]
Words = Annotated[str, Field(max_length=LONGEST_QUERY), AfterValidator(_without_nul)]
Name = Annotated[str, Field(max_length=500), AfterValidator(_without_nul)]
Text = Annotated[str, Field(max_length=TEXT_CHARACTERS), AfterValidator(_without_nul)]
Names = Annotated[list[Name], Field(max_length=1000)]
Moment = Annotated[datetime, BeforeValidator(_read_moment)]
Day = Annotated[date, BeforeValidator(_read_day)]
TreeName = Literal["manual", "se", "dscore", "topological"]


class Sent(BaseModel):
    """A JSON body, in which a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _whole_number(cls, value: object) -> object:
        """In JSON, 7.0 is the integer 7."""
        return int(value) if isinstance(value, float) and value.is_integer() else value


class Shown(BaseModel):
    """An answer, which can be read from a model's attributes."""

    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)
