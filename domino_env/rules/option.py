"""`Option`: all that is known about one field of `Rules`, for checks, help, schemas and forms."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from domino_env._util.validation import flag, one_of, short_repr, whole


@dataclass(frozen=True)
class Need:
    """What another `field` must be, `when` an option has one of these values.

    Without `when`, every value but the default has the need. `says` replaces the usual complaint.
    """

    field: str
    allowed: Collection[object]
    when: tuple[object, ...] = ()
    says: str = ""

    def complaint(self, name: str) -> str:
        """What to say if the option `name` lacks it. Each blank is a field of the rules."""
        subject = f"{name} = {{{name}}}" if self.when else name
        allowed = " or ".join(map(written, self.allowed))
        return self.says or f"{subject} needs {self.field} = {allowed}, not {{{self.field}}}"


@dataclass(frozen=True)
class Option:
    """A number between `limits`, or else one of the keys of `meanings`.

    Among the meanings of a number, `...` stands for any value that has none of its own.
    """

    default: Any
    label: str
    summary: str
    meanings: Mapping[Any, str]
    limits: tuple[int, int | None] | None
    needs: tuple[Need, ...]

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that it takes. A number or a flag has none."""
        return tuple(self.meanings) if isinstance(self.default, str) else ()

    def read(self, name: str, value: object) -> Any:
        """A value as a user typed it, checked."""
        if self.limits:
            return whole(value, name, *self.limits)
        return one_of(value, self.meanings, name) if self.choices else flag(value, name)

    def meaning(self, value: object) -> str:
        """What `value` does to the game."""
        return (self.meanings.get(value) or self.meanings[...]).format(value)

    def needs_of(self, value: object) -> list[Need]:
        """What `value` needs of the other options."""
        needs = self.needs if value != self.default else ()
        return [need for need in needs if not need.when or value in need.when]

    def clash(self, name: str, rules: object) -> str | None:
        """Why this option's value makes no game with the rest of `rules`, if it does not."""
        value = getattr(rules, name)
        for need in self.needs_of(value):
            found = getattr(rules, need.field)
            if found not in need.allowed:
                return filled_in(need.complaint(name), rules)
        return None


def option(
    default: Any,
    label: str,
    summary: str,
    meanings: Mapping[Any, str],
    *needs: Need,
    limits: tuple[int, int | None] | None = None,
) -> Any:
    """A field of `Rules`. `label` names it in a form."""
    described = Option(default, label, summary, meanings, limits, needs)
    return dataclasses.field(default=default, metadata={Option: described})


def filled_in(message: str, rules: object) -> str:
    """`message` with the value of each field that it names in braces."""

    def value_of(blank: re.Match[str]) -> str:
        value = getattr(rules, blank[1])
        return short_repr(value) if type(value) is int else written(value)

    return re.sub(r"\{(\w+)\}", value_of, message)


def written(value: object) -> str:
    """A value as a rules file has it."""
    return str(value).lower()
