"""Importing the files and modules that `tools.python` lists."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import sys
import traceback
from contextlib import suppress
from os.path import expanduser
from pathlib import Path
from types import ModuleType

from bot.config.document import Document, Place
from bot.errors import SaysoError
from bot.text.spelling import suggest
from bot.tools import Tool

_SAYSO = Path(__file__).resolve().parents[2]
_added: list[Path] = []
"""The folders that the last config put on sys.path."""
_renamed: set[str] = set()
"""The modules that it imported under a made-up name."""


def import_tools(document: Document, directory: Path) -> tuple[dict[str, Tool] | None, list[str]]:
    """Import the Python tools. Gives them by name, or None if some failed, and the problems in the user's files."""
    _forget_earlier_config()
    tools: dict[str, Tool] = {}
    sources: dict[str, str] = {}
    problems: list[str] = []
    for place, entry in document.strings("tools", "python"):
        try:
            module = _import(entry, directory)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            problems += _explain(error, document, place, entry, directory)
            continue
        found = [value for value in vars(module).values() if isinstance(value, Tool)]
        if not found:
            document.report(place, f"{entry!r} has no tools. Put @tool (from bot import tool) above each function.")
        for tool in found:
            if tools.setdefault(tool.name, tool) is not tool:
                clash = f"Two tools are named {tool.name!r}, in {sources[tool.name]} and in {entry}. Rename one."
                document.note(document.lines[place], clash)
            sources.setdefault(tool.name, entry)
        problems += _redefinitions(module)
    if document.has_fault_under("tools"):
        return None, problems
    return tools, problems


def _import(entry: str, directory: Path) -> ModuleType:
    if all(part.isidentifier() for part in entry.split(".")) and not entry.endswith(".py"):
        _search_in(directory)
        return importlib.import_module(entry)
    file = (directory / expanduser(entry.replace("\\", "/"))).resolve()
    if not file.is_file() or file.suffix != ".py":
        siblings = [str(Path(entry).parent / each.name) for each in sorted(file.parent.glob("*.py"))]
        hint = suggest(entry, siblings, "Name a .py file, relative to this file, or a module.")
        raise _NotAPythonFile(f"{entry!r} is not a Python file. {hint}")
    _search_in(file.parent)
    # Under its own name where that is free, so that a sibling which imports it gets the same module.
    own = None
    with suppress(ImportError, ValueError):
        own = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
    if own and own.origin == str(file):
        return importlib.import_module(file.stem)
    name = f"sayso_tools_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        _renamed.add(name)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


class _NotAPythonFile(SaysoError):
    pass


def _search_in(folder: Path) -> None:
    # Last, so that a tools file named email.py or secrets.py does not replace the module that Sayso needs.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _added.append(folder)


def _forget_earlier_config() -> None:
    """Unload the last config's modules, so that a program that loads two gets each one's own tools.py."""
    if not _added and not _renamed:
        importlib.invalidate_caches()
        return
    folders = tuple(map(str, _added))
    for name, module in list(sys.modules.items()):
        written = inspect.getattr_static(module, "__file__", None) or ""
        if name not in _renamed and not str(written).startswith(folders):
            continue  # Making a Path for each of thousands of modules is slow.
        top, file = name.partition(".")[0], Path(written)
        if name in _renamed or any(file == at / f"{top}.py" or file.is_relative_to(at / top) for at in _added):
            del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry not in map(str, _added)]
    _added.clear()
    _renamed.clear()
    importlib.invalidate_caches()


def _explain(error: BaseException, document: Document, place: Place, entry: str, directory: Path) -> list[str]:
    """Say why an import failed. A fault in the user's code is returned with its line, and any other is reported."""
    if isinstance(error, _NotAPythonFile):
        document.report(place, str(error))
        return []
    if isinstance(error, ModuleNotFoundError) and f"{entry}.".startswith(f"{error.name}."):
        hint = suggest(entry, [file.name for file in directory.glob("*.py")], "Install it, or name a .py file.")
        document.report(place, f"{entry!r} is not a module that can be imported. {hint}")
        return []
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((Path(error.filename), error.lineno))
        cause = f"{type(error).__name__}: {error.msg}"
    if isinstance(error, SaysoError):
        problem = str(error)
    elif isinstance(error, ModuleNotFoundError):
        problem = f"{cause}. Install it into the Python environment that runs Sayso."
    else:
        problem = f"{cause.rstrip('.')}. Fix this, so that the tools can be imported."
    frames = [(file, line) for file, line in frames if file.is_file() and not file.is_relative_to(_SAYSO)]
    own = [(file, line) for file, line in frames if _is_users(file, [directory, *_added])]
    if not own:
        document.report(place, f"{entry!r} cannot be imported. {problem}")
        return []
    document.faulty.add(place)
    return [f"{own[-1][0]}:{own[-1][1] or 1}: {problem}"]


def _is_users(file: Path, folders: list[Path]) -> bool:
    return any(file.is_relative_to(at) and "site-packages" not in file.relative_to(at).parts for at in folders)


def _redefinitions(module: ModuleType) -> list[str]:
    """Report tools that are defined twice. Python lets a second `def refund` replace the first without a word."""
    try:
        statements = ast.parse(Path(module.__file__ or "").read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return []
    first_line: dict[str, int] = {}
    problems = []
    for node in statements:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        if not (node.decorator_list and isinstance(vars(module).get(node.name), Tool)):
            continue
        if node.name in first_line:
            problem = f"The tool {node.name!r} is already defined on line {first_line[node.name]}. Rename one."
            problems.append(f"{module.__file__}:{node.lineno}: {problem}")
        else:
            first_line[node.name] = node.lineno
    return problems
