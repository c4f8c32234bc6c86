"""Explaining the commands and the settings."""

from typing import Annotated

from burble import Context, Markdown, Message, Plugin, Role

plugin = Plugin(required=True)


@plugin.command("help", quiet=True)
async def explain(ctx: Context, command: Annotated[str, "A command to explain"] = "") -> str:
    """List the commands, or explain one."""
    commands, prefix = ctx.host.commands, ctx.prefix
    if not command:
        return _overview(ctx)
    verb, _, name = command.removeprefix(prefix).lower().partition(" ")
    if verb == "set" and name:
        return _setting(ctx, name)
    lines: list[str] = []
    for each in commands.under(command.removeprefix(prefix)):
        who = "" if each.role is Role.ANYONE else f" For {each.role.value}s."
        lines.append(Markdown("`{}` – {}", each.usage(prefix), each.description + who))
        described = [p for p in each.parameters if p.description != p.name]
        lines += [Markdown("- *{}*: {}", p.name, p.description) for p in described]
    if verb == "set":
        lines.append(_setting(ctx, ""))
    return Markdown.lines(lines) or Markdown(
        "There is no such command. `{}help` lists them.", prefix
    )


@plugin.responder
async def offer_help(ctx: Context, message: Message) -> str | None:
    is_asked = message.addressed and message.text.lower().strip(" ?!.") == "help"
    return _overview(ctx) if is_asked and not ctx.brain.style.quotes else None


def _setting(ctx: Context, name: str) -> str:
    settings = ctx.brain.explained()
    lines = [
        Markdown(
            "**{}**: {}. It takes {}, and is now **{}** ({}).",
            *(each.name, each.meaning, each.takes, each.value, each.source),
        )
        for each in settings
        if name in (each.name.lower(), each.name.lower().rpartition(".")[2])
    ]
    names = ", ".join(each.name for each in settings)
    return Markdown.lines(lines) or Markdown("`{}help set NAME` explains: {}.", ctx.prefix, names)


def _overview(ctx: Context) -> str:
    lines = ["I learn how this room talks, and answer when you address me."]
    for role in Role:
        groups: dict[str, list[str]] = {}
        for each in ctx.host.commands.values():
            if each.role is role and each.plugin not in ctx.brain.room.disabled_plugins:
                first, _, rest = each.name.partition(" ")
                groups.setdefault(first, []).append(rest)
        names = (
            f"{ctx.prefix}{name} {'|'.join(rest)}".strip() for name, rest in sorted(groups.items())
        )
        if groups:
            title = "Anyone" if role is Role.ANYONE else f"{role.value.title()}s"
            lines.append(Markdown("**{}:** `{}`", title, ", ".join(names)))
    return Markdown.lines([*lines, Markdown("Use `{}help COMMAND` for more.", ctx.prefix)])
