from datetime import UTC, datetime

import pytest

from burble import ConfigError, RoomSettings, SettingError
from burble.config import load_config
from burble.runtime.loading import configured_adapters


@pytest.mark.parametrize(
    ("name", "typed", "shown"),
    [
        ("chance", "5", "5%"),
        ("chance", "2,5 %", "2.5%"),
        ("cooldown", "120s", "2m"),
        ("STYLE", "Babble", "babble"),
    ],
)
def test_values_are_read_as_typed(name, typed, shown):
    assert RoomSettings().changed({name: typed}).as_text()[name.lower()] == shown


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("order", "6"),
        ("chance", "101"),
        ("chance", "nan"),
        ("retention", "0"),
        ("quiet", "1:00-2:00 Mars/X"),
    ],
)
def test_a_bad_value_names_its_setting(name, typed):
    with pytest.raises(SettingError, match=f"{name} must be"):
        RoomSettings().changed({name: typed})


def test_characters_start_at_order_six():
    assert RoomSettings().changed({"unit": "character"}).order == 6


def test_quiet_hours_cross_midnight_in_their_zone():
    quiet = RoomSettings().changed({"quiet": "22:00-07:00 Europe/Paris"}).quiet
    covered = [h for h in range(24) if quiet.cover(datetime(2024, 1, 5, h, tzinfo=UTC).timestamp())]
    assert covered == [0, 1, 2, 3, 4, 5, 21, 22, 23]


def test_the_environment_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "burble.toml").write_text("room_quota = 5\nupload_limit_mb = 7")
    monkeypatch.setenv("BURBLE_ROOM_QUOTA", "9")
    assert (load_config().room_quota, load_config().upload_limit_mb) == (9, 7)


@pytest.mark.parametrize("password", ["123456", "null", '{"a": 1}', "a,b"])
def test_a_password_is_text_whatever_it_looks_like(monkeypatch, password):
    for name, value in {"HOMESERVER": "localhost", "USER": "b", "PASSWORD": password}.items():
        monkeypatch.setenv(f"BURBLE_MATRIX__{name}", value)
    [adapter] = configured_adapters()
    assert adapter.settings.password.get_secret_value() == password
    assert "password=SecretStr('**********')" in repr(adapter.settings)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("room_quota = 'hunter2'", "BURBLE_ROOM_QUOTA"),
        ("[discord]\ntokn = 'hunter2'", "discord.tok"),
        ("[discrod]\ntoken = 'hunter2'", "discrod"),
        ("token = hunter2", "burble.toml"),
    ],
)
def test_bad_configuration_is_named_but_not_quoted(tmp_path, content, named):
    (tmp_path / "burble.toml").write_text(content)
    with pytest.raises(ConfigError, match=named) as refusal:
        configured_adapters()
    assert "hunter2" not in str(refusal.value)
