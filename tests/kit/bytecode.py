"""What compiled Java declares and calls, as `javap` reads it."""

import re
import subprocess
from collections import defaultdict

QUICK = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]


def _dumps(folder, *options):
    files = [str(file) for file in folder.rglob("*.class") if not re.search(r"\$\d|-", file.name)]
    done = subprocess.run(["javap", *QUICK, "-J-Dfile.encoding=UTF-8", "-v", *options, *files], capture_output=True)
    return done.stdout.decode(errors="replace").split("\nClassfile ")


def public_classes(folder):
    """The public concrete classes, nested ones too, each with its public methods as (name, parameter descriptor)."""
    classes, visible = {}, set()
    for dump in _dumps(folder):
        name = re.search(r"this_class: .*// (\S+)", dump)[1]
        flags = re.search(r"flags: (.*)", dump)[1]
        inner = re.search(rf"(?m)^  (.*)#\d+= #\d+ of #\d+; +// \w+=class {re.escape(name)} of", dump)
        if "public" in inner[1] if inner else "ACC_PUBLIC" in flags:
            visible.add(name)
        if "ACC_ABSTRACT" not in flags:
            methods = re.findall(r"(?m)^  public .* ([\w$]+)\(.*\n +descriptor: (\(.*\)).*\n +flags: (.*)", dump)
            own = name.rpartition("/")[2]
            classes[name] = {(each, types) for each, types, kind in methods if "SYNTHETIC" not in kind and each != own}
    return {
        name: methods
        for name, methods in classes.items()
        if all("$".join(name.split("$")[:depth]) in visible for depth in range(1, name.count("$") + 2))
    }


def uncalled(classes, tests):
    """For each of `public_classes`, the methods that its file's test class, in the folder `tests`, does not call."""
    calls = defaultdict(set)
    for dump in _dumps(tests, "-p"):
        if name := re.search(r"this_class: .*// ([^\s$]+)Test\b", dump):
            calls[name[1]] |= set(re.findall(r"Methodref .*// (\S+)\.([\w$]+):(\(.*\))", dump))
    # The compiler names Object for a method that overrides one of Object's.
    return {
        name: sorted(
            each for each in methods if not {(name, *each), ("java/lang/Object", *each)} & calls[name.split("$")[0]]
        )
        for name, methods in classes.items()
    }
