"""A backup restores whole or not at all."""

from pathlib import Path
from random import Random
from zipfile import ZipFile

from burble import BurbleError
from burble.brain.directory import Directory
from burble.config import Config
from burble.storage.backup import restore_backup
from burble.storage.database import Database

BACKUP = Path(__file__).parents[1] / "released/0.1.0/backup.zip"


async def restored(data, folder):
    folder.mkdir()
    (folder / "backup.zip").write_bytes(data)
    database = Database(config := Config(data_dir=folder))
    try:
        await restore_backup(database, folder, folder / "backup.zip")
    except BurbleError:
        assert not (folder / "adapters").exists()
        return None
    finally:
        await database.close()
    async with Directory.open(config) as directory:
        files = {path.name: path.read_bytes() for path in folder.glob("adapters/*/*")}
        return await directory.rooms(), files


async def test_no_flipped_bit_restores_a_part(tmp_path):
    good, rng = BACKUP.read_bytes(), Random(1)
    whole = await restored(good, tmp_path / "good")
    with ZipFile(BACKUP) as archive:
        directory = archive.start_dir
    entries = [n for n in range(directory, len(good)) if good.startswith(b"PK\x01\x02", n)]
    comment_lengths = [entry + 33 for entry in entries]  # which hide the entries after them
    places = [*comment_lengths, *rng.sample(range(directory, len(good)), 80)]
    outcomes = []
    for number, place in enumerate(places + rng.sample(range(directory), 20)):
        damaged = bytearray(good)
        damaged[place] ^= 1 << rng.randrange(8)
        outcomes.append(await restored(damaged, tmp_path / str(number)))
    assert whole and None in outcomes and all(outcome in (None, whole) for outcome in outcomes)
