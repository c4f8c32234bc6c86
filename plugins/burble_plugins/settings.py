"""A room's settings, its plugins, and help."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from burble import Confirm, Context, Host, Plugin, Role, RoomSettings, Suggest, UserError

plugin = Plugin(required=True)

Switch = Annotated[Literal["on", "off"], "On or off"]
_styles: list[str] = []  # to suggest


def _examples(typed: Mapping[str, Any]) -> list[str]:
    if (name := str(typed.get("name")).lower()) == "style":
        return _styles
    field = RoomSettings.model_fields.get(name)
    return list(field.examples or ()) if field else []


@plugin.on_start
async def note_styles(host: Host) -> None:
    _styles[:] = host.styles


@plugin.command(role=Role.MODERATOR)
async def listen(ctx: Context, state: Switch) -> str:
    """Start or stop learning from what is said here."""
    await ctx.brain.set({"listen": state})
    if state == "off":
        return f"I have stopped learning here. What I know stays until {ctx.prefix}forget room."
    await ctx.announce()
    return f"I am listening. To learn what was said before, use {ctx.prefix}train history."


@plugin.command("set", role=Role.MODERATOR, slow=True)
async def change(
    ctx: Context,
    name: Annotated[str, "Which setting", Suggest(lambda _: list(RoomSettings.model_fields))],
    value: Annotated[str, "Its new value", Suggest(_examples)],
) -> Confirm | str:
    """Change one of this room's settings."""

    async def apply(ctx: Context) -> str:
        [told] = await ctx.brain.set({name: value})
        if name.strip().lower() == "listen" and ctx.brain.settings.listen:
            await ctx.announce()
        return told

    if expiring := await ctx.brain.expiring({name: value}):
        return Confirm(f"That erases {expiring} right away, for good. Go on?", apply)
    return await apply(ctx)


@plugin.command("settings", quiet=True)
async def show(ctx: Context) -> str:
    """Show this room's settings."""
    lines = [f"{name}: {value}" for name, value in ctx.brain.settings.as_text().items()]
    if linked := await ctx.brain.links.linked():
        lines.append(f"linked rooms: {len(linked)}")
    if off := ctx.brain.room.disabled_plugins:
        lines.append(f"plugins switched off: {', '.join(off)}")
    return "\n".join(lines)


@plugin.command("plugin", role=Role.MODERATOR)
async def switch(ctx: Context, name: Annotated[str, "Which plugin"], state: Switch) -> str:
    """Switch a plugin on or off in this room."""
    optional = [name for name, required in ctx.host.plugins.items() if not required]
    if name not in optional:
        raise UserError(f"These plugins can be switched: {', '.join(optional)}.")
    await ctx.brain.switch_plugin(name, state == "on")
    return f"The {name} plugin is {state} here."


@plugin.command("help", quiet=True)
async def explain(ctx: Context, command: Annotated[str, "A command to explain"] = "") -> str:
    """List the commands, or explain one."""
    commands, prefix = ctx.host.commands, ctx.prefix
    if not command:
        return _overview(ctx)
    lines = []
    for each in commands.under(command.removeprefix(prefix)):
        who = " For moderators." if each.role is Role.MODERATOR else ""
        lines.append(f"{each.usage(prefix)} – {each.description}{who}")
        lines += [f"    {p.name}: {p.description}" for p in each.parameters]
    return "\n".join(lines) or f"There is no such command. {prefix}help lists them."


def _overview(ctx: Context) -> str:
    lines = ["I learn how this room talks, and answer when you address me."]
    for role, title in ((Role.ANYONE, "Anyone"), (Role.MODERATOR, "Moderators")):
        groups: dict[str, list[str]] = {}
        for each in ctx.host.commands.values():
            if each.role is role and each.plugin not in ctx.brain.room.disabled_plugins:
                first, _, rest = each.name.partition(" ")
                groups.setdefault(first, []).append(rest)
        names = (
            f"{ctx.prefix}{name} {'|'.join(rest)}".strip() for name, rest in sorted(groups.items())
        )
        lines.append(f"{title}: {', '.join(names)}")
    return "\n".join([*lines, f"Use {ctx.prefix}help COMMAND for more."])
