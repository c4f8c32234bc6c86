"""A room's settings, its plugins, and help."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from burble import (
    Confirm,
    Context,
    Host,
    Markdown,
    Message,
    Plugin,
    Role,
    RoomSettings,
    Suggest,
    UserError,
)

plugin = Plugin(required=True)

Switch = Annotated[Literal["on", "off"], "On or off"]
_TITLES = {Role.ANYONE: "Anyone", Role.MODERATOR: "Moderators", Role.OPERATOR: "Operators"}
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
    if state == "off":
        await ctx.brain.set({"listen": state})
        return Markdown(
            "I have stopped learning here. What I know stays until `{}forget room`.", ctx.prefix
        )
    await ctx.listen()
    return Markdown(
        "I am listening. To learn what was said before, use `{}train history`.", ctx.prefix
    )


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
            await ctx.listen()
        return told

    if expiring := await ctx.brain.expiring({name: value}):
        return Confirm(f"That erases {expiring} right away, for good. Go on?", apply)
    return await apply(ctx)


@plugin.command("settings", quiet=True)
async def show(ctx: Context) -> str:
    """Show this room's settings."""
    values: dict[str, object] = {**ctx.brain.settings.as_text()}
    if linked := await ctx.brain.links.linked():
        values["linked rooms"] = len(linked)
    if off := ctx.brain.room.disabled_plugins:
        values["plugins switched off"] = ", ".join(off)
    return Markdown.lines(Markdown("{}: **{}**", *setting) for setting in values.items())


@plugin.command("plugin", role=Role.MODERATOR)
async def switch(
    ctx: Context,
    name: Annotated[str | None, "Which plugin"] = None,
    state: Annotated[Literal["on", "off"] | None, "On or off"] = None,
) -> str:
    """List the plugins, or switch one on or off in this room."""
    if name is None:
        return Markdown.lines(
            Markdown("- **{}**: {}", n, _state_of(ctx, n)) for n in ctx.host.plugins
        )
    optional = [name for name, required in ctx.host.plugins.items() if not required]
    if name not in optional:
        raise UserError(f"These plugins can be switched: {', '.join(optional)}.")
    if state is None:
        return f"The {name} plugin is {_state_of(ctx, name)} here."
    await ctx.brain.switch_plugin(name, state == "on")
    return f"The {name} plugin is {state} here."


@plugin.command("help", quiet=True)
async def explain(ctx: Context, command: Annotated[str, "A command to explain"] = "") -> str:
    """List the commands, or explain one."""
    commands, prefix = ctx.host.commands, ctx.prefix
    if not command:
        return _overview(ctx)
    verb, _, name = command.removeprefix(prefix).lower().partition(" ")
    if verb == "set" and (field := RoomSettings.model_fields.get(name)):
        takes = ", ".join(ctx.host.styles) if name == "style" else field.description
        now = ctx.brain.settings.as_text()[name]
        return Markdown(
            "**{}**: {}. It takes {}, and is now **{}**.", name, field.title, takes, now
        )
    lines: list[str] = []
    for each in commands.under(command.removeprefix(prefix)):
        who = "" if each.role is Role.ANYONE else f" For {each.role.value}s."
        lines.append(Markdown("`{}` – {}", each.usage(prefix), each.description + who))
        described = [p for p in each.parameters if p.description != p.name]
        lines += [Markdown("- *{}*: {}", p.name, p.description) for p in described]
    return Markdown.lines(lines) or Markdown(
        "There is no such command. `{}help` lists them.", prefix
    )


@plugin.responder
async def offer_help(ctx: Context, message: Message) -> str | None:
    is_asked = message.addressed and message.text.lower().strip(" ?!.") == "help"
    return _overview(ctx) if is_asked and not ctx.brain.style.quotes else None


def _state_of(ctx: Context, name: str) -> str:
    if ctx.host.plugins[name]:
        return "always on"
    return "off" if name in ctx.brain.room.disabled_plugins else "on"


def _overview(ctx: Context) -> str:
    lines = ["I learn how this room talks, and answer when you address me."]
    for role, title in _TITLES.items():
        groups: dict[str, list[str]] = {}
        for each in ctx.host.commands.values():
            if each.role is role and each.plugin not in ctx.brain.room.disabled_plugins:
                first, _, rest = each.name.partition(" ")
                groups.setdefault(first, []).append(rest)
        names = (
            f"{ctx.prefix}{name} {'|'.join(rest)}".strip() for name, rest in sorted(groups.items())
        )
        if groups:
            lines.append(Markdown("**{}:** `{}`", title, ", ".join(names)))
    return Markdown.lines([*lines, Markdown("Use `{}help COMMAND` for more.", ctx.prefix)])
