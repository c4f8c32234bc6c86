"""The [matrix] section."""

import re
from typing import Self

from pydantic import BaseModel, Field, HttpUrl, SecretStr, field_validator, model_validator

from burble import CommaSeparated


class Settings(BaseModel, extra="forbid"):
    homeserver: HttpUrl = Field(description="The homeserver, such as https://matrix.example.org")
    user: str = Field(min_length=1, description="The bot's account, such as @burble:example.org")
    password: SecretStr | None = Field(None, description="Its password")
    token: SecretStr | None = None
    inviters: CommaSeparated[str] = Field(
        [], description="Who may invite it, such as @me:example.org,@*:example.com"
    )
    direct_chats: bool = True
    prefix: str = Field("!", pattern=r"^\S{1,16}$")
    replace_identity: bool = False

    @field_validator("homeserver", mode="before")
    @classmethod
    def _secure_by_default(cls, value: object) -> str:
        return str(value) if "://" in str(value) else f"https://{value}"

    @field_validator("inviters")
    @classmethod
    def _whole_ids(cls, patterns: list[str]) -> list[str]:
        if not all(re.fullmatch(r"\*|@\S+:\S+", pattern) for pattern in patterns):
            raise ValueError("write each as @name:server, where * stands for anything")
        return patterns

    @model_validator(mode="after")
    def _can_log_in(self) -> Self:
        if not (self.password or self.token):
            raise ValueError("give a password or a token")
        return self

    def may_invite(self, user: str) -> bool:
        patterns = (re.escape(pattern).replace(r"\*", ".*") for pattern in self.inviters)
        return any(re.fullmatch(pattern, user) for pattern in patterns)
