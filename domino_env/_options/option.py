"""`Option`: all that is known about one field of `Rules`, for checks, help, schemas and forms."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from domino_env._values import flag, one_of, whole


@dataclass(frozen=True)
class Need:
    """What another `field` must be, `when` an option has one of these values.

    Without `when`, every value but the default has the need. `says` replaces the usual complaint.
    """

    field: str
    allowed: Collection[object]
    when: tuple[object, ...] = ()
    says: str = ""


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
                if need.says:
                    return need.says.format(rules)
                subject = f"{name} = {written(value)}" if need.when else name
                allowed = " or ".join(map(written, need.allowed))
                return f"{subject} needs {need.field} = {allowed}, not {written(found)}"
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


def written(value: object) -> str:
    """A value as a rules file has it."""
    return str(value).lower()
