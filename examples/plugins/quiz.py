"""/quiz asks questions one by one, and /scores shows who knew most."""

from burble import Context, Markdown, Plugin

plugin = Plugin()

QUESTIONS = {"What is the capital of Peru?": "lima", "How many legs has a spider?": "8"}


@plugin.command()
async def quiz(ctx: Context) -> str:
    """Answer a few questions."""
    score = 0
    for question, solution in QUESTIONS.items():
        answer = await ctx.ask(question, timeout=60)
        if answer is None:
            return "Time is up."
        score += answer.strip().lower() == solution
    await ctx.store(ctx.user).set("score", score)
    return Markdown("You got **{}** of {}.", score, len(QUESTIONS))


@plugin.command()
async def scores(ctx: Context) -> str:
    """Show the best scores."""
    everyone = await ctx.store().everyone("score")
    best = sorted(everyone, key=everyone.__getitem__, reverse=True)[:10]
    lines = [Markdown("- {}: {}", await ctx.name(user), everyone[user]) for user in best]
    return Markdown.lines(lines) or "Nobody has played yet."
