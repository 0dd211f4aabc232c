"""A statement of a MyBatis mapper as SQL, no longer than a database is asked to plan."""

from stoker.code.languages.mybatis.sql import statement_sql
from stoker.databases.guard import LONGEST_SQL


def mapper_statement(xml: str, name: str | None, path: str) -> str:
    return statement_sql(xml, name, path, LONGEST_SQL)
