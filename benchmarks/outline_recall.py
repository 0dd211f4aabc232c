"""The share of real projects' declarations that outlines find, as judged by independent parsers.

    python benchmarks/outline_recall.py FOLDER... [--misses 20]

Python is judged by `ast`. JavaScript, TypeScript and TSX are judged by the TypeScript compiler, and Vue by that and
Vue's own compiler: `npm install typescript@5 @vue/compiler-sfc` somewhere, and point NODE_PATH at its node_modules.
The rest are judged by Universal Ctags. A declaration is found if a written symbol has its name and spans its line.
Names that may be assigned many times, and are outlined once, are compared by name alone.
"""

import argparse
import ast
import json
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from stoker.code import Symbol, language_of, outline, parse, walk

CTAGS_KINDS = {
    "java": ("Java", "acefgim"),
    "c": ("C++", "cdefgmnpstuvx"),  # headers may be either, and the C++ parser reads both
    "cpp": ("C++", "cdefgmnpstuvx"),
    "csharp": ("C#", "cEefgimnpst"),
    "go": ("Go", "fctvsimMna"),
    "kotlin": ("Kotlin", "icomTCv"),
    "rust": ("Rust", "nsifgtvMmeP"),
}

TYPESCRIPT_JUDGE = r"""
const fs = require("fs"), ts = require("typescript");
const K = ts.SyntaxKind;
const ALWAYS = new Set([K.FunctionDeclaration, K.ClassDeclaration, K.InterfaceDeclaration, K.TypeAliasDeclaration,
  K.EnumDeclaration, K.EnumMember, K.ModuleDeclaration, K.MethodDeclaration, K.GetAccessor, K.SetAccessor]);
const isFunction = node => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));
const isImport = node => node && /^require\([^()]*\)(\.[\w$]+)?$/.test(node.getText().replace(/\s/g, ""));

function counts(node) {
  if (ALWAYS.has(node.kind) || ts.isPropertyDeclaration(node)) return true;
  if (ts.isPropertySignature(node) || ts.isMethodSignature(node))
    return ts.isInterfaceDeclaration(node.parent) || ts.isTypeAliasDeclaration(node.parent.parent);
  if (ts.isPropertyAssignment(node)) return isFunction(node.initializer);
  if (!ts.isVariableDeclaration(node) || isImport(node.initializer)) return false;
  const statement = node.parent.parent;
  const isTopLevel = ts.isVariableStatement(statement) && !ts.isFunctionLike(statement.parent)
    && (ts.isSourceFile(statement.parent) || ts.isModuleBlock(statement.parent));
  return isTopLevel || isFunction(node.initializer);
}

function report(path, text, fileName, firstLine) {
  const file = ts.createSourceFile(fileName, text, ts.ScriptTarget.Latest, true);
  const say = (name, node) =>
    console.log(JSON.stringify([path, name, firstLine + file.getLineAndCharacterOfPosition(node.getStart()).line]));
  (function visit(node) {
    if (ts.isConstructorDeclaration(node)) say("constructor", node);
    else if (node.name && node.name.text && counts(node)) say(node.name.text, node.name);
    ts.forEachChild(node, visit);
  })(file);
}

for (const path of fs.readFileSync(0, "utf8").split("\n")) {
  const text = fs.readFileSync(path, "utf8");
  if (!path.endsWith(".vue")) { report(path, text, path, 0); continue; }
  const vue = require("@vue/compiler-sfc"), { descriptor } = vue.parse(text, { filename: path });
  for (const block of [descriptor.script, descriptor.scriptSetup].filter(Boolean))
    report(path, block.content, "script." + (block.lang || "jsx"), block.loc.start.line - 1);
  let script;
  try { script = vue.compileScript(descriptor, { id: "x", fs: ts.sys }); } catch { continue; }
  for (const [name, origin] of Object.entries(script.bindings || {}))
    if (["props", "data", "options"].includes(origin)) console.log(JSON.stringify([path, name, null]));
}
"""


class Declared(NamedTuple):
    path: str
    name: str
    line: int | None


@dataclass
class Tally:
    files: int = 0
    declared: int = 0
    misses: list[Declared] = field(default_factory=list)
    parse_seconds: float = 0
    outline_seconds: float = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--misses", type=int, default=0, help="list about this many misses for each language")
    parser.add_argument(
        "--attribute-macro",
        action="append",
        default=[],
        metavar="NAME",
        help="a macro that ctags would take for a declaration, as it does in `int n GUARDED_BY(lock);` (its -I option)",
    )
    arguments = parser.parse_args()
    files: dict[str, list[str]] = defaultdict(list)
    for folder in arguments.folders:
        for path in sorted(folder.rglob("*")):
            if (language := language_of(path.name)) and path.is_file():
                files[language.dialect(read(path)).name].append(str(path))
    print(f"{'language':<12}{'files':>7}{'declared':>10}{'missed':>8}{'recall':>9}{'outline/parse time':>20}")
    for name, paths in sorted(files.items()):
        tally = measure(paths, judge(name, paths, arguments.attribute_macro))
        recall = 1 - len(tally.misses) / max(tally.declared, 1)
        cost = tally.outline_seconds / tally.parse_seconds
        print(f"{name:<12}{tally.files:>7}{tally.declared:>10}{len(tally.misses):>8}{recall:>9.2%}{cost:>20.2f}")
        if arguments.misses:
            for path, missed, line in tally.misses[:: max(1, len(tally.misses) // arguments.misses)]:
                print(f"    {path}:{'' if line is None else line + 1}  {missed}")


def measure(paths: list[str], declarations: Iterator[Declared]) -> Tally:
    expected: dict[str, list[Declared]] = defaultdict(list)
    for declared in dict.fromkeys(declarations):
        expected[declared.path].append(declared)
    tally = Tally(files=len(paths))
    for path in paths:
        text, language = read(Path(path)), language_of(path)
        assert language is not None
        started = time.process_time()
        parsed = parse(text, language)
        halfway = time.process_time()
        symbols = outline(parsed).symbols
        tally.parse_seconds += halfway - started
        tally.outline_seconds += time.process_time() - halfway
        by_name: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in walk(symbols):
            if not symbol.implied or symbol.kind == "field":  # Go's embedded fields are written, though nameless
                by_name[last_segment(symbol.name)].append(symbol)
        tally.declared += len(expected[path])
        tally.misses += [each for each in expected[path] if not is_found(each, by_name[last_segment(each.name)])]
    return tally


def is_found(declared: Declared, namesakes: list[Symbol]) -> bool:
    return any(declared.line is None or each.start_line <= declared.line <= each.end_line for each in namesakes)


def last_segment(name: str) -> str:
    """Parsers differ on qualifying names, and on the space in `operator ==`."""
    return re.split(r"\.|::", name)[-1].replace(" ", "")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def judge(language: str, paths: list[str], attribute_macros: list[str]) -> Iterator[Declared]:
    if language == "python":
        for path in paths:
            yield from (Declared(path, *found) for found in python_declarations(ast.parse(read(Path(path))), False))
    elif language in CTAGS_KINDS:
        parser, kinds = CTAGS_KINDS[language]
        options = [f"--language-force={parser}", f"--kinds-{parser}={kinds}", "--fields=+n", "--extras=-{anonymous}"]
        options += ["--pattern-length-limit=0"]
        options += [word for macro in attribute_macros for word in ("-I", f"{macro}+")]
        for tag in json_lines(["ctags", "--output-format=json", "--sort=no", *options, "-L", "-", "-f", "-"], paths):
            if tag["name"] not in ("_", "<lambda>", "<anonymous>") and not is_kotlin_local(language, tag):
                yield Declared(tag["path"], tag["name"], tag["line"] - 1)
    else:
        yield from (Declared(*found) for found in json_lines(["node", "-e", TYPESCRIPT_JUDGE], paths))


def is_kotlin_local(language: str, tag: dict) -> bool:
    """Ctags gives Kotlin's locals as properties, and loop variables and lambdas' parameters as methods."""
    if language == "kotlin" and tag["kind"] == "method":
        return not re.search(rf"\bfun\b[^({{]*{re.escape(tag['name'])}", tag["pattern"])
    return language == "kotlin" and tag["kind"] in ("constant", "variable") and tag.get("scopeKind") == "method"


def python_declarations(parent: ast.AST, in_function: bool) -> Iterator[tuple[str, int | None]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node.lineno - 1
            yield from python_declarations(node, not isinstance(node, ast.ClassDef))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for part in (part for target in targets for part in ast.walk(target)):
                match part:
                    case ast.Name(name, ast.Store()) if not in_function:
                        yield name, None
                    case ast.Attribute(ast.Name("self"), name, ast.Store()):
                        yield name, None
        else:
            yield from python_declarations(node, in_function)


def json_lines(command: list[str], paths: list[str]) -> Iterator:
    done = subprocess.run(command, input="\n".join(paths), stdout=subprocess.PIPE, text=True, check=True)
    return map(json.loads, done.stdout.splitlines())


if __name__ == "__main__":
    main()
