from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoker.base.errors import BadRequest
from stoker.databases.address import DatabaseAddress, read_address

HERE = Path("/project")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (
            "mysql+pymysql://me:p@ss/w#r?d:%@db:3307/shop",
            DatabaseAddress("mysql", "shop", "db", 3307, "me", "p@ss/w#r?d:%"),
        ),
        (
            "JDBC:MariaDB://db/shop?user=me&amp;password=a@b&c&useUnicode=true",
            DatabaseAddress("mysql", "shop", "db", None, "me", "a@b&c"),
        ),
        ("postgres://me%40corp@[::1]:5433/商店", DatabaseAddress("postgresql", "商店", "::1", 5433, "me@corp")),
        (
            "jdbc:postgresql://a:1,b:2/x?currentSchema=s",
            DatabaseAddress("postgresql", "x", "a", 1, options=(("currentschema", "s"),)),
        ),
        ("dm://SYSDBA:pw@db:5236/SHOP", DatabaseAddress("dameng", "SHOP", "db", 5236, "SYSDBA", "pw")),
        ("sqlite:///data/a%20b.db", DatabaseAddress("sqlite", "/project/data/a b.db")),
        ("jdbc:sqlite:/var/a.db", DatabaseAddress("sqlite", "/var/a.db")),
        (" db/Schema.SQL ", DatabaseAddress("ddl", "/project/db/Schema.SQL")),
    ],
)
def test_addresses_as_people_have_them(url, expected):
    assert read_address(url, HERE) == expected
    assert read_address(str(expected), HERE) == replace(expected, password="")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("jdbc:mysql://db/x?useSSL=FALSE&requireSSL=true&", "sslmode=disable"),
        ("jdbc:mysql://db/x?useSSL=false&sslMode=VERIFY_IDENTITY", "sslmode=verify-full"),
        ("jdbc:mysql://db/x?useSSL=true&verifyServerCertificate=false", "sslmode=require"),
        ("jdbc:mysql://db/x?useSSL=true&verifyServerCertificate=yes", "sslmode=verify-ca"),
        ("mysql://db/x?ssl-mode=REQUIRED&tlsVersions=TLSv1.3", "sslmode=require&ssl_min_protocol_version=TLSv1.3"),
        (
            "mysql+pymysql://db/x?ssl_verify_identity=true&ssl_ca=ca.pem",
            "sslmode=verify-full&sslrootcert=/project/ca.pem",
        ),
        ("mysql://db/x?ssl=verify-full", "sslmode=verify-full"),
        ("jdbc:mariadb://db/x?useSsl=1", "sslmode=verify-full"),
        ("jdbc:mariadb://db/x?useSsl&trustServerCertificate", "sslmode=require"),
        ("jdbc:mariadb://db/x?useSsl&disableSslHostnameVerification=true", "sslmode=verify-ca"),
        ("jdbc:postgresql://db/x?ssl", "sslmode=verify-full"),
        ("jdbc:postgresql://db/x?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "sslmode=require"),
        ("jdbc:postgresql://db/x?ssl=false", ""),
        ("postgresql://db/x?ssl=true", "sslmode=require"),
    ],
)
def test_each_drivers_tls_options_are_translated(url, expected):
    address = read_address(url, HERE)
    assert str(address).partition("?")[2] == expected
    assert read_address(str(address), Path("/elsewhere")) == address


@pytest.mark.parametrize(
    "url",
    [
        "mysql://db/x?sslMode=VERIFY_IDENTTY",
        "mysql://db/x?useSSL=ture",
        "jdbc:mysql://db/x?sslMode=VERIFY_CA&trustCertificateKeyStoreUrl=file:trust.jks",
        "postgresql:///x?service=shop",
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(url):
    with pytest.raises(BadRequest):
        read_address(url, HERE)


@given(st.text("a1@:/?#%&= 密", min_size=1))
def test_any_encoded_password_reads_back(password):
    assert read_address(f"mysql://me:{quote(password, safe='')}@db/shop", HERE).password == password
