"""What a game's code asks for, read without running it: packages, and assets by name."""

import ast
import importlib.util
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ._project import ENTRY, Project

ASSET_SUFFIXES = (
    *(".vox", ".glb", ".gltf", ".vrm", ".toml"),
    *(".png", ".jpg", ".jpeg", ".webp", ".hdr", ".ktx2"),
    *(".wav", ".ogg", ".opus", ".flac", ".mp3"),
)
_LOADERS = {
    "entity_from_vox",
    "entities_from_vox",
    "load",
    "load_environment",
    "load_scene",
    "play",
}


class Import(NamedTuple):
    module: str  # absolute
    names: tuple[str, ...]
    line: int
    optional: bool  # under `try` or `if`

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    def statement(self) -> str:
        if self.names:
            return f"from {self.module} import {', '.join(self.names)}"
        return f"import {self.module}"


class Sources:
    """The project's modules. Those that `game.py` imports, however indirectly, are `reached`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files = {_module_name(f): f for f in project.files if f.suffix == ".py"}
        self._own = {name.partition(".")[0] for name in self._files}
        self.reached: dict[PurePosixPath, ast.Module] = {}
        self._reach(PurePosixPath(ENTRY))

    def imports(self) -> list[Import]:
        """Return the imports of other packages. Raises `ValueError` if one is not installed."""
        found = []
        for file, tree in self.reached.items():
            for each in _imports(tree, file):
                if self._is_own(each.package):
                    continue
                if is_installed(each.package):
                    found.append(each)
                elif not each.optional:
                    raise ValueError(
                        f"{file}, line {each.line}: the package {each.package} is not installed"
                    )
        return found + list(self._standard_imports_of_the_rest())

    def check_assets(self) -> None:
        """Raise `ValueError` for a file that a loader is given by name, and the project lacks.

        A name that the code also uses otherwise may be of a file that the game writes.
        """
        shipped = [f"/{file}" for file in self._project.files]
        trees = self.reached.values()
        mentions = Counter(text.value for tree in trees for text in _strings(tree))
        loads = [(file, text) for file, tree in self.reached.items() for text in _loaded(tree)]
        mentions.subtract(text.value for _, text in loads)
        for file, text in loads:
            name = str(text.value)
            parts = [part for part in PurePosixPath(name.replace("\\", "/")).parts if part != ".."]
            tail = "/" + "/".join(parts).lstrip("/")
            if not mentions[name] and not any(path.endswith(tail) for path in shipped):
                raise ValueError(
                    f"{file}, line {text.lineno}: the asset {name} is not among the project's files"
                )

    def _is_own(self, package: str) -> bool:
        """A folder with no `__init__.py` gives way to an installed package, as in Python."""
        return package in self._files or (package in self._own and not is_installed(package))

    def _parse(self, file: PurePosixPath) -> ast.Module:
        try:
            return ast.parse((self._project.folder / file).read_bytes(), str(file))
        except SyntaxError as error:
            raise ValueError(f"{file}, line {error.lineno}: {error.msg}") from None

    def _reach(self, file: PurePosixPath) -> None:
        if file in self.reached:
            return
        self.reached[file] = tree = self._parse(file)
        for each in _imports(tree, file):
            parts = each.module.split(".")
            names = [".".join(parts[: end + 1]) for end in range(len(parts))]
            for name in (*names, *(f"{each.module}.{name}" for name in each.names)):
                if name in self._files:
                    self._reach(self._files[name])

    def _standard_imports_of_the_rest(self) -> Iterator[Import]:
        """The rest may be loaded by a computed name, or be tools that need large packages."""
        for file in set(self._files.values()) - set(self.reached):
            try:
                tree = self._parse(file)
            except ValueError:
                continue
            for each in _imports(tree, file):
                if each.package in sys.stdlib_module_names and is_installed(each.package):
                    yield each


def is_installed(package: str) -> bool:
    return package == "__main__" or importlib.util.find_spec(package) is not None


def _module_name(file: PurePosixPath) -> str:
    return ".".join(file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts)


def _imports(node: ast.AST, file: PurePosixPath, optional: bool = False) -> Iterator[Import]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield Import(alias.name, (), node.lineno, optional)
    elif isinstance(node, ast.ImportFrom):
        above = file.parts[: -node.level] if node.level else ()
        module = ".".join(filter(None, (*above, node.module)))
        names = tuple(alias.name for alias in node.names if alias.name != "*")
        if module and module != "__future__":
            yield Import(module, names, node.lineno, optional)
    elif isinstance(node, ast.Call) and _called(node) == "import_module" and node.args:
        name = getattr(node.args[0], "value", None)
        if isinstance(name, str) and all(part.isidentifier() for part in name.split(".")):
            yield Import(name, (), node.lineno, optional)
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If):
        test = ast.unparse(node.test)
        if test.endswith("TYPE_CHECKING"):
            children = [*node.orelse]
        optional = optional or not test.startswith("__name__")
    elif (isinstance(node, ast.Try) and node.handlers) or (
        isinstance(node, ast.With) and "suppress" in ast.unparse(node.items[0])
    ):
        optional = True
    for child in children:
        yield from _imports(child, file, optional)


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _strings(tree: ast.AST) -> Iterator[ast.Constant]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node


def _loaded(node: ast.AST) -> Iterator[ast.Constant]:
    """Yield the name in each `load("name")` and `load(folder / "name")` that no `try` guards."""
    if isinstance(node, ast.Try) and node.handlers:
        return
    if isinstance(node, ast.Call) and _called(node) in _LOADERS and node.args:
        path = node.args[0]
        if isinstance(path, ast.BinOp) and isinstance(path.op, ast.Div):
            path = path.left if "user_folder" in ast.unparse(path.left) else path.right
        if isinstance(path, ast.Constant) and str(path.value).lower().endswith(ASSET_SUFFIXES):
            yield path
    for child in ast.iter_child_nodes(node):
        yield from _loaded(child)
