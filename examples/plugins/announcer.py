"""Posts what is sent to /hooks/announcer/news, such as {"title": "v2", "text": "It is out."}."""

from pydantic import BaseModel

from burble import Card, CommaSeparated, Host, Plugin, Request, UserError


class Settings(BaseModel):
    rooms: CommaSeparated[str] = []


plugin = Plugin(Settings, uses=["cards"])


@plugin.route("news")
async def announce(host: Host[Settings], request: Request) -> dict[str, int]:
    news, posted = request.json(), 0
    if not isinstance(news, dict) or "title" not in news:
        raise UserError("Send an object with a title.")
    for name in host.settings.rooms:
        room = await host.room(name)
        posted += bool(await room.say(Card(str(news["title"]), str(news.get("text", "")))))
    return {"posted": posted}
