"""The few statements that SQLite and PostgreSQL spell differently, or that need to be fast."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    FunctionElement,
    LargeBinary,
    Table,
    bindparam,
    cast,
    func,
)
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among_array(element: _Among, compiler: SQLCompiler, **how: Any) -> str:
    return "{} = ANY({})".format(*(compiler.process(part, **how) for part in element.clauses))


@compiles(_Among, "sqlite")
def _among_json(element: _Among, compiler: SQLCompiler, **how: Any) -> str:
    parts = (compiler.process(part, **how) for part in element.clauses)
    return "{} IN (SELECT value FROM json_each({}))".format(*parts)


def among(column: ColumnElement[Any], values: str | Iterable[Any]) -> ColumnElement[bool]:
    """Like IN, but with the list as one parameter, which compiles only once.

    `values` is the list, or the name under which it will be given.
    """
    kind = ARRAY(column.type).with_variant(JSON, "sqlite")
    if isinstance(values, str):
        return _Among(column, bindparam(values, type_=kind))
    return _Among(column, bindparam(None, list(values), type_=kind))


def byte_length(text: ColumnElement[Any], sqlite: bool) -> ColumnElement[int]:
    return func.length(cast(text, LargeBinary)) if sqlite else func.octet_length(text)


def upsert(connection: AsyncConnection, table: Table) -> Insert:
    """An INSERT that offers ON CONFLICT, which both dialects spell alike."""
    insert: Insert = sys.modules[f"sqlalchemy.dialects.{connection.dialect.name}"].insert(table)
    return insert


async def insert_columns(
    connection: AsyncConnection, table: Table, columns: dict[str, Sequence[Any]]
) -> None:
    """Insert many rows as one statement, during which Python is free to prepare the next."""
    used = {name: values for name, values in columns.items() if values.count(None) < len(values)}
    into = f"""INSERT INTO {table.name} ("{'", "'.join(used)}")"""
    if connection.dialect.name == "sqlite":
        cells = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(len(used)))
        rows = msgspec.json.encode(list(zip(*used.values(), strict=True))).decode()
        await connection.exec_driver_sql(f"{into} SELECT {cells} FROM json_each(?)", (rows,))
    else:
        kinds = (table.c[name].type.compile(connection.dialect) for name in used)
        arrays = ", ".join(f"%b::{kind}[]" for kind in kinds)
        await connection.exec_driver_sql(
            f"{into} SELECT * FROM unnest({arrays})", [(*map(list, used.values()),)]
        )
