"""The few statements that SQLite and PostgreSQL spell differently, or that need to be fast."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, count, islice
from typing import Any

from sqlalchemy import ARRAY, JSON, ColumnElement, FunctionElement, Table, bindparam
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

_ROWS_PER_INSERT = (100, 10, 1)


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


def upsert(connection: AsyncConnection, table: Table) -> Insert:
    """An INSERT that offers ON CONFLICT, which both dialects spell alike."""
    insert: Insert = sys.modules[f"sqlalchemy.dialects.{connection.dialect.name}"].insert(table)
    return insert


async def insert_columns(
    connection: AsyncConnection, table: Table, columns: dict[str, Sequence[Any]]
) -> None:
    """Insert many rows to a statement: several times faster than `Table.insert`."""
    used = {name: values for name, values in columns.items() if values.count(None) < len(values)}
    values = list(chain.from_iterable(zip(*used.values(), strict=True)))
    for rows in _ROWS_PER_INSERT if used else ():
        width = rows * len(used)
        if taken := len(values) - len(values) % width:
            sql = _insert_sql(table.name, tuple(used), rows, connection.dialect.paramstyle)
            parameters = [tuple(values[start : start + width]) for start in range(0, taken, width)]
            await connection.exec_driver_sql(sql, parameters)
            del values[:taken]


@lru_cache(maxsize=128)
def _insert_sql(table: str, columns: tuple[str, ...], rows: int, paramstyle: str) -> str:
    marks = ("?" if paramstyle == "qmark" else f"${n}" for n in count(1))
    values = ",".join(f"({','.join(islice(marks, len(columns)))})" for _ in range(rows))
    return f"""INSERT INTO {table} ("{'","'.join(columns)}") VALUES {values}"""
