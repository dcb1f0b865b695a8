"""The last id that each table gave out.

Ids must never be given twice. A restriction names a deleted group by its id, for one, and would admit a new group
that got the same.
"""

from collections.abc import Iterator, Mapping

from django.db import connection

_POSTGRESQL_SEQUENCES = """
    SELECT t.relname, s.oid FROM pg_class s
    JOIN pg_depend d ON d.objid = s.oid AND d.classid = 'pg_class'::regclass AND d.deptype IN ('a', 'i')
    JOIN pg_class t ON t.oid = d.refobjid
    WHERE s.relkind = 'S' AND pg_table_is_visible(t.oid) AND pg_has_role(t.relowner, 'USAGE')"""


def read_counters() -> dict[str, int]:
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute(f"SELECT relname, pg_sequence_last_value(oid) FROM ({_POSTGRESQL_SEQUENCES}) s")
        elif connection.introspection.table_names(cursor):
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
        else:
            return {}
        return {table: last for table, last in cursor.fetchall() if last}


def raise_counters(counters: Mapping[str, int]) -> None:
    with connection.cursor() as cursor:
        for table, last in _behind(counters):
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
            else:
                sql = f"SELECT setval(oid::regclass, %s) FROM ({_POSTGRESQL_SEQUENCES}) s WHERE relname = %s"
                cursor.execute(sql, [last, table])


def _behind(counters: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    current = read_counters()
    for table in connection.introspection.table_names():
        if counters.get(table, 0) > current.get(table, 0):
            yield table, counters[table]
