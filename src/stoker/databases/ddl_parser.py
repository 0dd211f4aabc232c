"""The DDL parser: a schema from the statements of a dump or a migration."""

import re
from collections.abc import Iterator
from copy import copy

from sqlglot import exp

from stoker.databases.address import Kind
from stoker.databases.guard import DIALECTS, UnparsableSql, parse_all
from stoker.databases.schema import Column, ForeignKey, Schema, Table, TableIndex

_PRODUCTS: dict[Kind, str] = {"mysql": "MySQL", "postgresql": "PostgreSQL", "dameng": "Dameng DM8", "sqlite": "SQLite"}
_SIGNS: dict[Kind, str] = {
    "mysql": r"(?i)\bengine\s*=|auto_increment|create table[^(]*`|\bcomment\s*=?\s*'",
    "dameng": r"(?i)\bvarchar2\b|\bnumber\(|\bidentity\s*\(\d|\bcluster primary|\bstorage\s*\(",
    "sqlite": r"(?i)\bautoincrement\b",
}
_PIECE = r"""(?ms){string}|"[^"]*"|`[^`]*`|(\$\w*\$).*?\1"""
_PIECE += r"""|(?P<remark>--[^\n]*|/\*.*?\*/|^[\#\\](?!\{{)[^\n]*)|(?P<end>;|^\\\.$)"""
_WANTED = re.compile(
    r"(?i)\s*(create\s+(\w+\s+){0,2}(table|index|view)|drop\s+table|alter\s+table|comment\s+on\s+(table|column)|use)\b"
)
# pg_dump makes a column an identity afterwards, in words that sqlglot does not read.
_BECOMES_IDENTITY = re.compile(r"(?is)(\s*alter\s+table\s.*\balter\s+column\s+\S+\s)\s*add\s+generated\b.*")
_UNPARSED = re.compile(r"(?i)\bstorage\s*\([^)]*\)|\b(not\s+)?cluster(?=\s+(primary|unique))|\bzerofill\b")
_PARTITIONS = re.compile(r"(?is)\bpartition\s+by\s+(linear\s+)?(hash|key|range|list)\b.*")
_MATTERS = re.compile(r"(?is)\s*(create\s|alter\s+table\s.*?\s(add|drop|modify|change|rename)\s)")


def read_ddl(text: str, dialect: str = "") -> Schema:
    named = [kind for kind in _PRODUCTS if dialect and kind.startswith(dialect.lower())]
    named = named or [kind for kind, sign in _SIGNS.items() if re.search(sign, text)]
    kind: Kind = named[0] if named else "postgresql"
    builder = _SchemaBuilder(kind)
    for statement in (one for one in split_statements(text, kind) if _WANTED.match(one)):
        if found := _BECOMES_IDENTITY.match(statement):
            statement = f"{found[1]} SET DEFAULT nextval()"
        try:
            is_read = builder.read(parse_ddl(statement, kind))
        except (UnparsableSql, ValueError):
            is_read = False
        if not is_read and _MATTERS.match(statement):
            builder.schema.notices.append(f"This cannot be read, and is left out: {' '.join(statement.split())[:60]}…")
    builder.schema.tables = list(builder.tables.values())
    return builder.schema


def parse_ddl(statement: str, kind: Kind) -> exp.Expr:
    """What sqlglot cannot read is taken out first, and kept in `meta` where it matters."""
    meta = {}
    if kind == "postgresql":
        statement = re.sub(r"(?i)(?<=\son\s)only\s|\bwith\s+(no\s+)?data\s*$", "", statement)
    else:
        statement = _UNPARSED.sub("", statement)
    if kind == "mysql":
        statement = re.sub(r"(?i)\busing\s+btree\b", "", statement)
        statement = re.sub(
            r"(?i)\b(\w+`?\s+)point\b(?=\s*(,|\)|not\b|null\b|default\b|srid\b))", r"\1geometry", statement
        )
        if found := re.match(r"(?i)\s*create\s+(fulltext|spatial)\b", statement):
            statement, meta["special"] = f"create {statement[found.end() :]}", found[1].upper()
        if found := _PARTITIONS.search(statement):
            statement, meta["partitions"] = statement[: found.start()], found[0].strip()
    [parsed] = parse_all(statement, kind)
    parsed.meta.update(meta)
    return parsed


def split_statements(text: str, kind: Kind, *, keep_hints: bool = False) -> Iterator[str]:
    """Without their comments. They are split here, so that one which sqlglot cannot read does not spoil the others."""
    text = re.sub(r"(?ms)^COPY [^\n]* FROM stdin;$.*?^\\\.$", "", text)
    pieces, at = [], 0
    for found in re.finditer(_PIECE.format(string=r"'(?:[^'\\]++|\\.)*+'" if kind == "mysql" else "'[^']*'"), text):
        if found["end"] or (found["remark"] and not (keep_hints and found[0].startswith("/*+"))):
            pieces.append(text[at : found.start()] + " ")
            at = found.end()
        if found["end"]:
            yield "".join(pieces)
            pieces = []
    yield "".join(pieces) + text[at:]


class _SchemaBuilder:
    def __init__(self, kind: Kind) -> None:
        self.schema = Schema(kind, _PRODUCTS[kind], "public" if kind == "postgresql" else "", [])
        self._current = self.schema.default
        self.tables: dict[tuple[str, str], Table] = {}

    def read(self, statement: exp.Expr) -> bool:
        if isinstance(statement, exp.Use):
            self._current = statement.this.name
            self.schema.default = self.schema.default if self.tables else self._current
        elif isinstance(statement, exp.Create) and statement.kind in ("TABLE", "VIEW"):
            self._create(statement)
        elif isinstance(statement, exp.Create) and statement.kind == "INDEX":
            self._table_in(statement).indexes.append(_created_index(statement, self.schema))
        elif isinstance(statement, exp.Drop):
            for named in statement.find_all(exp.Table):
                self.tables.pop(self._key(named.args.get("db"), named.this), None)
        elif isinstance(statement, exp.Alter):
            table = self._table_in(statement)
            for action in statement.actions:
                self.add(table, action)
        elif isinstance(statement, exp.Comment) and isinstance(column := statement.this, exp.Column):
            table = self._table(column.args.get("db"), column.args.get("table"))
            for one in (one for one in table.columns if one.name == self._name(column.this)):
                one.comment = statement.expression.name
        elif isinstance(statement, exp.Comment):
            self._table_in(statement).comment = statement.expression.name
        return not isinstance(statement, exp.Command)

    def _create(self, statement: exp.Create) -> None:
        named = statement.this.this if isinstance(statement.this, exp.Schema) else statement.this
        key = self._key(named.args.get("db"), named.this)
        table = self.tables[key] = Table(*key, is_view=statement.kind == "VIEW")
        table.definition = statement.meta.get("partitions", "")
        for parent in statement.find_all(exp.LikeProperty, exp.InheritsProperty, exp.PartitionedOfProperty):
            table.columns += map(copy, self._table_in(parent).columns)
            table.unwritten.append(f"all but the columns of `{self._sql(parent)}`")
        if comment := statement.find(exp.SchemaCommentProperty):
            table.comment = comment.name
        if partitions := statement.find(
            exp.PartitionedByProperty, exp.PartitionByRangeProperty, exp.PartitionByListProperty
        ):
            table.definition = self._sql(partitions)
        if isinstance(query := statement.expression, exp.Query):
            names = [name for name in query.named_selects if name != "*"]
            if query.is_star:
                names += [one.name for source in query.find_all(exp.Table) for one in self._table_in(source).columns]
            table.definition, table.columns = self._sql(query), [Column(name, "") for name in dict.fromkeys(names)]
        for item in statement.this.expressions:
            self.add(table, item)

    def add(self, table: Table, item: exp.Expr, name: str = "") -> None:
        if isinstance(item, exp.ColumnDef):
            self._add_column(table, item)
        elif isinstance(item, exp.ModifyColumn):
            names = [column.name for column in table.columns]
            self._add_column(table, item.this)
            if (old := self._name(item.args.get("rename_from") or item.this.this)) in names:
                table.columns[names.index(old)] = table.columns[-1]
                table.columns.pop()
        elif isinstance(item, exp.Drop) and item.kind == "INDEX":
            table.indexes = [one for one in table.indexes if one.name != self._name(item.find(exp.Identifier))]
        elif isinstance(item, exp.Drop) and item.kind == "COLUMN":
            self._drop_column(table, item.find(exp.Identifier))
        elif isinstance(item, exp.AlterColumn):
            for column in (one for one in table.columns if one.name == self._name(item.this)):
                column.type = self._sql(item.args.get("dtype")) or column.type
                column.nullable = column.nullable if item.args.get("allow_null") is None else item.args["allow_null"]
                if default := item.args.get("default"):
                    self._set_default(column, default)
        elif isinstance(item, exp.Constraint | exp.AddConstraint):
            for inner in item.expressions:
                self.add(table, inner, item.name)
        elif isinstance(item, exp.PrimaryKey):
            table.primary_key = self._names(item)
        elif isinstance(item, exp.ForeignKey):
            table.foreign_keys.append(self._foreign_key(self._names(item), item.args["reference"]))
        elif isinstance(item, exp.UniqueColumnConstraint) and item.this:
            table.indexes.append(self._index(item.this.name or name, item.this, is_unique=True))
        elif isinstance(item, exp.IndexColumnConstraint):
            table.indexes.append(self._index(item.name, item, is_unique=False))
        elif isinstance(item, exp.CheckColumnConstraint | exp.ExcludeColumnConstraint):
            table.checks.append(self._sql(item))

    def _index(self, name: str, keys: exp.Expr, *, is_unique: bool) -> TableIndex:
        written = f"({', '.join(map(self._sql, keys.expressions))})"
        special = "prefix" if re.search(r"\(\d+\)", written) else "expression" if "(" in written[1:] else ""
        return TableIndex(name, self._names(keys), is_unique, keys.args.get("kind") or special, written)

    def _add_column(self, table: Table, item: exp.ColumnDef) -> None:
        kind = self._sql(item.kind)
        if self.schema.kind == "mysql":
            kind = re.sub(r"(?i)^(datetime|timestamp)\w*tz", r"\1", kind)
        column = Column(self._name(item.this), kind, is_identity="SERIAL" in kind.upper())
        table.columns.append(column)
        for constraint in (one.args.get("kind") or one for one in item.constraints):
            match constraint:
                case exp.NotNullColumnConstraint():
                    column.nullable = bool(constraint.args.get("allow_null"))
                case exp.DefaultColumnConstraint():
                    self._set_default(column, constraint.this)
                case exp.CommentColumnConstraint():
                    column.comment = constraint.name
                case exp.AutoIncrementColumnConstraint() | exp.GeneratedAsIdentityColumnConstraint():
                    column.is_identity = True
                case exp.OnUpdateColumnConstraint() | exp.ComputedColumnConstraint():
                    column.computed = self._sql(constraint)
                case exp.PrimaryKeyColumnConstraint():
                    table.primary_key = [column.name]
                case exp.UniqueColumnConstraint():
                    table.indexes.append(TableIndex("", [column.name], True))
                case exp.Reference():
                    table.foreign_keys.append(self._foreign_key([column.name], constraint))
                case exp.CheckColumnConstraint():
                    table.checks.append(self._sql(constraint))

    def _drop_column(self, table: Table, name: exp.Expr | None) -> None:
        table.columns = [column for column in table.columns if column.name != self._name(name)]

    def _set_default(self, column: Column, value: exp.Expr) -> None:
        value = value.this if isinstance(value, exp.Cast) and isinstance(value.this, exp.Literal) else value
        if self._sql(value).lower().startswith("nextval("):
            column.is_identity = True
        elif not isinstance(value, exp.Null):
            column.default = self._sql(value)

    def _foreign_key(self, columns: list[str], reference: exp.Expr) -> ForeignKey:
        target = reference.this.this if isinstance(reference.this, exp.Schema) else reference.this
        actions = " ".join(map(str, reference.args.get("options") or ()))
        return ForeignKey(columns, *self._key(target.args.get("db"), target.this), self._names(reference.this), actions)

    def _table_in(self, statement: exp.Expr) -> Table:
        named = statement.find(exp.Table)
        return self._table(named.args.get("db"), named.this) if named else Table("", "")

    def _table(self, schema: exp.Expr | None, name: exp.Expr | None) -> Table:
        return self.tables.get(self._key(schema, name)) or Table("", "")

    def _key(self, schema: exp.Expr | None, name: exp.Expr | None) -> tuple[str, str]:
        return self._name(schema) or self._current, self._name(name)

    def _names(self, node: exp.Expr) -> list[str]:
        return [self._name(one.find(exp.Identifier)) for one in node.expressions]

    def _name(self, name: exp.Expr | None) -> str:
        return _catalogue_name(name, self.schema.kind)

    def _sql(self, node: exp.Expr | None) -> str:
        return node.sql(DIALECTS[self.schema.kind]) if node else ""


def indexes_in(statement: exp.Expr, schema: Schema) -> list[TableIndex]:
    """Those that a CREATE INDEX or an ALTER TABLE would make."""
    if isinstance(statement, exp.Create):
        return [_created_index(statement, schema)]
    table, builder = Table("", ""), _SchemaBuilder(schema.kind)
    for action in statement.args.get("actions") or ():
        builder.add(table, action)
    return [*table.indexes, TableIndex("", table.primary_key)] if table.primary_key else table.indexes


def _created_index(statement: exp.Expr, schema: Schema) -> TableIndex:
    """Of a CREATE INDEX."""
    options = statement.this.args.get("params") or exp.IndexParameters()
    keys = [key.this if isinstance(key, exp.Ordered) else key for key in options.args.get("columns") or ()]
    method = options.args.get("using")
    is_special = (
        not all(isinstance(key, exp.Column) for key in keys)
        or options.args.get("where")
        or options.args.get("include")
        or (method and method.name.lower() != "btree")
    )
    written = options.sql(DIALECTS[schema.kind]).strip()
    special = statement.meta.get("special") or (written if is_special else "")
    columns = [_catalogue_name(key.this, schema.kind) for key in keys if isinstance(key, exp.Column)]
    return TableIndex(statement.this.name, columns, bool(statement.args.get("unique")), special, written)


def _catalogue_name(name: exp.Expr | None, kind: Kind) -> str:
    """As the catalogue would have it."""
    if name is None or name.args.get("quoted"):
        return name.name if name else ""
    return {"postgresql": name.name.lower(), "dameng": name.name.upper()}.get(kind, name.name)
