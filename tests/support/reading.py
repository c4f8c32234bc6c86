import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from burble import File, ReadOptions, Report
from burble.formats.reading import read_batches


def encoded(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    with ZipFile(stream := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.compress_type = ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                member.write(encoded(content))
    return stream.getvalue()


def read_with_report(name, content, **options):
    report = Report()
    batches = read_batches([File(name, BytesIO(encoded(content)))], ReadOptions(**options), report)
    return [record for batch in batches for record in batch], report


def read(name, content, **options):
    return read_with_report(name, content, **options)[0]


def said(name, content, **options):
    return [(r.author, r.time, " ".join(r.text.split())) for r in read(name, content, **options)]
