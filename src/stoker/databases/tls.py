"""The TLS options of JDBC's, MySQL's and SQLAlchemy's URLs, translated to libpq's."""

import re
from pathlib import Path

from stoker.base.errors import BadRequest

_MODES = {
    **dict.fromkeys(("disable", "disabled", "none", "false"), "disable"),
    "allow": "allow",
    **dict.fromkeys(("prefer", "preferred"), "prefer"),
    **dict.fromkeys(("require", "required", "trust"), "require"),
    "verifyca": "verify-ca",
    **dict.fromkeys(("verifyfull", "verifyidentity", "true"), "verify-full"),
}
_FLAGS = {**dict.fromkeys(("true", "yes", "1", ""), True), **dict.fromkeys(("false", "no", "0"), False)}
_FILES = {
    **dict.fromkeys(("sslrootcert", "sslca", "serversslcert"), "sslrootcert"),
    **{name: name for name in ("sslcert", "sslkey", "sslcrl")},
}
_VERSIONS = ("tlsversions", "enabledtlsprotocols", "enabledsslprotocolsuites", "sslminprotocolversion")


def tls_options(options: dict[str, str], scheme: str, folder: Path) -> dict[str, str]:
    """`scheme` is as written, such as `jdbc:mariadb`. A relative path starts in `folder`."""
    given = {_bare(name): value.rstrip("&;") for name, value in options.items()}
    mode = _mode(given, scheme)
    tls = {"sslmode": mode} if mode else {}
    for name, path in given.items():
        if name in _FILES and path:
            tls[_FILES[name]] = path if path == "system" else str(folder / Path(path).expanduser())
    if any(given.get(name) == "TLSv1.3" for name in _VERSIONS):
        tls["ssl_min_protocol_version"] = "TLSv1.3"
    has_key_store = given.keys() & {"trustcertificatekeystoreurl", "truststore"}
    if has_key_store and mode.startswith("verify") and "sslrootcert" not in tls:
        raise BadRequest("A Java key store cannot be read. Export its CA as PEM, and add sslrootcert=FILE to the URL.")
    return tls


def _mode(given: dict[str, str], scheme: str) -> str:
    def flag(*names: str) -> bool | None:
        name = next((name for name in names if name in given), None)
        if name and given[name].lower() not in _FLAGS:
            raise BadRequest(f"The URL's option {name} cannot be read. Set it to true or false.")
        return _FLAGS[given[name].lower()] if name else None

    if written := given.get("sslmode") or (_bare(given.get("ssl", "")) in _MODES.keys() - _FLAGS and given["ssl"]):
        if _bare(written) not in _MODES:
            raise BadRequest("The URL's sslmode is unknown. Use disable, prefer, require, verify-ca or verify-full.")
        return _MODES[_bare(written)]
    uses_tls = flag("usessl", "ssl")
    if uses_tls is False or flag("ssldisabled"):
        return "" if "postgres" in scheme else "disable"  # to pgJDBC, false is the default
    if flag("sslverifyidentity", "sslcheckhostname"):
        return "verify-full"
    if uses_tls and scheme in ("jdbc:mariadb", "jdbc:postgresql"):  # these drivers verify unless told not to
        if flag("trustservercertificate") or "NonValidating" in given.get("sslfactory", ""):
            return "require"
        return "verify-ca" if flag("disablesslhostnameverification") else "verify-full"
    if flag("verifyservercertificate", "sslverifycert"):
        return "verify-ca"
    return "require" if uses_tls or flag("requiressl") else ""


def _bare(word: str) -> str:
    return re.sub("[-_]", "", word.lower())
