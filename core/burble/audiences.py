"""Who can read a room, and so where its text may flow."""

from typing import NamedTuple


class Audience(NamedTuple):
    """Groups of people on one server, named as the adapter likes. Each is sorted."""

    may_see: tuple[str, ...]  # nobody outside these sees what is said there
    can_read: tuple[str, ...]  # everybody in these can read its past, if they meet the conditions
    conditions: tuple[str, ...] = ()  # such as being of age

    def includes(self, other: "Audience") -> bool:
        """Whether everyone who sees the other room can read this one."""
        return {*other.may_see} <= {*self.can_read} and {*self.conditions} <= {*other.conditions}
