"""What the secret filter masks in real projects, and what it misses.

Masked: every line with a mask. Published code holds few live secrets, so these are examples, test data and false
alarms; `--list masked` prints them to be told apart.
Planted: wherever a project gives a value to a name like `password`, a generated secret is put in its place.
Second opinion: with `--scanner`, the lines that Yelp's detect-secrets flags and the filter does not.

    python benchmarks/secret_filter.py tuning|held-out|FOLDER [--harder] [--list masked|missed|flagged] [--scanner PATH]
"""

import argparse
import json
import random
import re
import string
import subprocess
from collections import Counter
from pathlib import Path

from corpus import fetch

from stoker.base.errors import StokerError
from stoker.base.textfile import read_text
from stoker.models.privacy.detection import find_secrets

PROJECTS = {
    "tuning": (
        *("debian:hikaricp", "npm:generator-jhipster@8.7.3", "pypi:ansible-core==2.17.7", "pypi:django==5.1.4"),
        *("pypi:oauthlib==3.2.2", "npm:ssh2@1.16.0", "npm:element-ui@2.15.14:src"),
        "maven:org.apache.tomcat/tomcat-catalina/10.1.34",
    ),
    "held-out": (
        *("debian:prometheus", "debian:maven", "pypi:apache-airflow==2.10.4", "pypi:moto==5.0.22"),
        *("pypi:patroni==4.0.4", "maven:com.alibaba/druid/1.2.23", "maven:org.apache.shiro/shiro-core/1.13.0"),
        "maven:com.github.binarywang/weixin-java-mp/4.6.0",
    ),
}
NAME = r"(?:password|passwd|secret|secret_?key|api_?key|access_?token)"
QUOTED = re.compile(rf"""(?i){NAME}["']? ?[:=] ?(["'])(?P<value>[^"'\s]+)\1|<\w*{NAME}>(?P<text>[^<\s]+)</""")
BARE = re.compile(rf"(?im)^[ \t#-]*[\w.-]*{NAME} ?[:=] ?(?P<value>[^\s\"'|>]\S*)$")
KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{64,}")
SETTINGS = re.compile(r"\.(ya?ml|properties|ini|cfg|conf)(\.ejs)?$")


def texts(root):
    for path in sorted(root.rglob("*")):
        if path.is_file() and path.suffix not in (".map", ".svg") and ".min." not in path.name:
            try:
                yield path.relative_to(root).as_posix(), read_text(path).text
            except StokerError:
                continue


def generated(chance):
    """One of each sort that people use."""
    alphabet, word = string.ascii_letters + string.digits, chance.choice(["tiger", "Admin", "welcome", "Qwerty"])
    return {
        "a word": word,
        "a word and digits": f"{word}{chance.choice(['', '@', '_', '#'])}{chance.randrange(10, 99999)}",
        "letters and digits": "".join(chance.choices(alphabet, k=chance.randrange(16, 41))),
        "with symbols": chance.choice(alphabet) + "".join(chance.choices(alphabet + "!@#$%^*()-_+.", k=15)),
    }


def harder(chance):
    """Sorts that read as prose, code or a reference."""
    words = chance.sample(["correct", "horse", "battery", "staple", "winter", "garden", "purple", "monkey"], 3)
    return {
        "words with spaces": " ".join(words),
        "words with dots": f"{words[0].title()}.{words[1].title()}{chance.randrange(10, 9999)}",
        "a dollar first": f"${words[0][:2].title()}{chance.randrange(10, 99)}{words[1][:3]}{chance.randrange(10)}",
        "Chinese": "".join(chance.sample("春夏秋冬山川日月风花雪雨", 4)),
    }


def planted(name, text, chance, generated):
    """Each sort at each place, and whether all of it was masked. Keys and tokens are never words."""
    for found in (*QUOTED.finditer(text), *(BARE.finditer(text) if SETTINGS.search(name) else ())):
        start, end = found.span("value" if found["value"] else "text")
        before, after = text[max(0, start - 2000) : start], text[end : end + 2000]
        for sort, secret in generated(chance).items():
            if "passw" in text[found.start() : start].lower() or sort == "letters and digits":
                covered = {at for span in find_secrets(before + secret + after) for at in range(*span)}
                is_masked = covered.issuperset(range(len(before), len(before) + len(secret)))
                yield sort, is_masked, before.rpartition("\n")[2][-80:] + secret + after.partition("\n")[0][:20]


def flagged_by(scanner, root):
    """Without its entropy rules, which flag every hash, and without asking any vendor whether a key is live."""
    options = ["--disable-plugin", "HexHighEntropyString", "--disable-plugin", "Base64HighEntropyString"]
    # It takes minutes on generated code and data.
    files = [name for name, text in texts(root) if len(text) < 30_000 and re.search(rf"(?i){NAME}|token", text)]
    done = subprocess.run([scanner, "scan", "--no-verify", *options, *files], cwd=root, capture_output=True)
    found = json.loads(done.stdout)["results"]
    return {name: {one["line_number"] for one in hits if one["type"] != "Private Key"} for name, hits in found.items()}


def main(options):
    counts, chance, sorts = Counter(), random.Random(1), harder if options.harder else generated

    def note(what, name, line):
        counts[what] += 1
        if what == options.list:
            print(f"{name.rpartition('/')[2]}: {line.strip()[:160]}")

    for root in map(fetch, PROJECTS[options.projects]) if options.projects in PROJECTS else [Path(options.projects)]:
        flagged = flagged_by(options.scanner, root) if options.scanner else {}
        for name, text in texts(root):
            lines = text.split("\n")
            counts["lines"] += len(lines)
            masked = {text.count("\n", 0, start) + 1: (start, end) for start, end in find_secrets(text)}
            for start, end in masked.values():
                what = "key lines" if KEY_LINE.fullmatch(text, start, end) else "masked"
                note(what, name, text[:start].rpartition("\n")[2][-60:] + f"«{text[start:end][:40]}»")
            for number in flagged.get(name, ()):
                note("flagged by both" if number in masked else "flagged", name, lines[number - 1])
            for sort, is_masked, line in planted(name, text, chance, sorts):
                counts["planted", sort] += 1
                if not is_masked:
                    counts["missed", sort] += 1
                    note("missed", name, line)
    print(f"of {counts['lines']:,} lines, masked: {counts['key lines']} of keys in base64, {counts['masked']} others")
    for sort in sorts(chance):
        print(f"planted, {sort}: {counts['missed', sort]} of {counts['planted', sort]} missed")
    if options.scanner:
        print(f"flagged by the scanner: {counts['flagged by both']} masked, {counts['flagged']} not")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("projects", help="tuning, held-out or a folder")
    parser.add_argument("--harder", action="store_true", help="plant other sorts of password")
    parser.add_argument("--list", choices=["masked", "key lines", "missed", "flagged"])
    parser.add_argument("--scanner", help="the path of detect-secrets")
    main(parser.parse_args())
