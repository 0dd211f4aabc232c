from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoker.databases.address import Address, read_address

HERE = Path("/project")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mysql+pymysql://me:p@ss/w#r?d:%@db:3307/shop", Address("mysql", "shop", "db", 3307, "me", "p@ss/w#r?d:%")),
        (
            "JDBC:MariaDB://db/shop?user=me&amp;password=a@b&c&useUnicode=true",
            Address("mysql", "shop", "db", None, "me", "a@b&c"),
        ),
        ("postgres://me%40corp@[::1]:5433/商店", Address("postgresql", "商店", "::1", 5433, "me@corp")),
        (
            "jdbc:postgresql://a:1,b:2/x?currentSchema=s",
            Address("postgresql", "x", "a", 1, options=(("currentschema", "s"),)),
        ),
        ("dm://SYSDBA:pw@db:5236/SHOP", Address("dameng", "SHOP", "db", 5236, "SYSDBA", "pw")),
        ("sqlite:///data/a%20b.db", Address("sqlite", "/project/data/a b.db")),
        ("jdbc:sqlite:/var/a.db", Address("sqlite", "/var/a.db")),
        (" db/Schema.SQL ", Address("ddl", "/project/db/Schema.SQL")),
    ],
)
def test_addresses_as_people_have_them(url, expected):
    assert read_address(url, HERE) == expected
    assert read_address(str(expected), HERE) == replace(expected, password="")


@given(st.text("a1@:/?#%&= 密", min_size=1))
def test_any_encoded_password_reads_back(password):
    assert read_address(f"mysql://me:{quote(password, safe='')}@db/shop", HERE).password == password
