"""The tools inside a group that is given to an agent: a toolset, or a server made in the same process."""

from collections.abc import Iterator

from promptlint.languages.python.decorators import describe_decorator, owner_of, written_name
from promptlint.languages.python.frames import Context, Function, Site, line_location
from promptlint.languages.python.frameworks import from_all_frameworks
from promptlint.values.types import Call, Item, Location, Map, Seq, Value, items_of, known

_GROUPS = {toolset.call: toolset.tools for toolset in from_all_frameworks(lambda framework: framework.toolsets)}


def members_of(groups: Value, location: Location, context: Context) -> Seq:
    """`groups` is a list or a dict of them. One that we cannot see into stays as a spread item."""
    if isinstance(groups, Map):
        listed = [Item(entry.value(), entry.location) for entry in groups.entries.values()]
        listed += [Item(rest, location, spread=True) for rest in groups.rest]
    else:
        listed = list(items_of(groups, location))
    members: list[Item] = []
    for item in listed:
        group = known(item.value)
        if isinstance(group, Call) and group.name in _GROUPS and not item.spread:
            inside = (*items_of(group.argument(*_GROUPS[group.name]), item.location), *_added_to(group, context))
            members += [member._replace(optional=member.optional or item.optional) for member in inside]
        else:
            members.append(item._replace(spread=True))
    return Seq(tuple(members), location)


def _added_to(group: Call, context: Context) -> Iterator[Item]:
    """The functions under `@group.tool` in the file that makes the group. Any other use may add more."""
    if not isinstance(group.location, Site):
        return
    made, outline = group.location.statement, group.location.statement.outline
    for name in made.written:
        for offset in outline.mentions(name, made.end, len(outline.code)):
            statement = outline.statement_at(offset)
            if statement and statement.keyword == "@" and written_name(statement).startswith(f"{name}.tool"):
                owner = owner_of(describe_decorator(statement, context))
                if owner and owner.location.offsets == group.location.offsets:
                    yield Item(Function(statement.decorated, context), line_location(statement))
            elif statement and outline.code.startswith(f"{name}.add_", offset):
                yield Item(group, line_location(statement), spread=True)
