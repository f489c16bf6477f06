"""What a game's code asks for, read without running it: packages, and assets by name."""

import ast
import importlib.util
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ._project import ENTRY, Project

ASSET_SUFFIXES = (
    *(".vox", ".glb", ".gltf", ".vrm", ".toml"),
    *(".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tga", ".hdr", ".ktx2"),
    *(".glsl", ".ttf", ".otf", ".ttc"),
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
_ALWAYS_BUNDLED = {"tecs", "voxolith", "numpy", "numba", "panda3d"}
_IMPORTERS = {"import_module", "__import__", "spec_from_file_location", "run_path", "run_module"}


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
    """The project's modules. Those that `game.py` imports, however indirectly, are `reached`.

    So is what `include` names: a module of the project, or all in one of its folders.
    """

    def __init__(self, project: Project, include: Sequence[str] = ()) -> None:
        self._project = project
        self._files = {_module_name(f): f for f in project.files if f.suffix == ".py"}
        self._own = {name.partition(".")[0] for name in self._files}
        self.reached: dict[PurePosixPath, ast.Module] = {}
        self._included: list[Import] = []
        self._reach(PurePosixPath(ENTRY))
        for module in include:
            self._include(module)

    def imports(self) -> list[Import]:
        """Return the imports of other packages. Raises `ValueError` if one is not installed."""
        found = list(self._included)
        for file, tree in self.reached.items():
            for each in _imports(tree, file):
                if not each.optional:
                    self._check_shipped(each, file)
                if self._is_own(each.package):
                    continue
                if self._is_installed(each.package):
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

    def unfollowed(self) -> list[str]:
        """Name the packages that only modules which are not `reached` import.

        If the game loads such a module by a computed name, it would fail for the player.
        """
        if not any(_imports_by_computed_name(tree) for tree in self.reached.values()):
            return []
        bundled = {each.package for each in self.imports()} | _ALWAYS_BUNDLED
        found = [
            f"{file} imports {each.package}, which is not bundled: "
            f"if the game loads that module, give --include {_module_name(file)}"
            for file, each in self._imports_of_the_rest()
            if each.package not in bundled and not each.optional and not self._is_own(each.package)
        ]
        return list(dict.fromkeys(found))

    def _is_own(self, package: str) -> bool:
        """A folder with no `__init__.py` gives way to an installed package, as in Python."""
        return package in self._files or (package in self._own and not self._is_installed(package))

    def _is_installed(self, package: str) -> bool:
        """`python -m voxolith` in the project's folder can import what lies there, too."""
        if package == "__main__":
            return True
        spec = importlib.util.find_spec(package)
        if spec is None:
            return False
        local = (self._project.folder / package).resolve()
        if not spec.submodule_search_locations and not spec.has_location:  # it is built in
            return True
        places = spec.submodule_search_locations or [str(spec.origin)]
        return any(Path(place).with_suffix("").resolve() != local for place in places)

    def _check_shipped(self, wanted: Import, file: PurePosixPath) -> None:
        """Raise `ValueError` for a module that is in the project's folder, and is left out."""
        if not self._is_own(wanted.package) and self._is_installed(wanted.package):
            return
        for module in (wanted.module, *(f"{wanted.module}.{name}" for name in wanted.names)):
            path = self._project.folder.joinpath(*module.split("."))
            for source in (path / "__init__.py", path.with_suffix(".py")):
                # By the folder's listing, as some systems would match another case.
                listed = [each.name for each in source.parent.glob("*.py")]
                if module not in self._files and source.name in listed:
                    raise ValueError(
                        f"{file}, line {wanted.line}: {module} is imported, but is left out of "
                        "the build, as tests and what --exclude names are"
                    )

    def _include(self, module: str) -> None:
        asked = Import(module, (), 0, False)
        is_name = all(part.isidentifier() for part in module.split("."))
        if is_name and self._is_own(asked.package):
            within = [name for name in self._files if f"{name}.".startswith(f"{module}.")]
            above = [name for name in self._files if module.startswith(f"{name}.")]
            for name in above + within:
                self._reach(self._files[name])
            if within:
                return
        elif is_name and self._is_installed(asked.package):
            self._included.append(asked)
            return
        raise ValueError(f"--include {module}: there is no such package")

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
        for _, each in self._imports_of_the_rest():
            if each.package in sys.stdlib_module_names and is_installed(each.package):
                yield each

    def _imports_of_the_rest(self) -> Iterator[tuple[PurePosixPath, Import]]:
        for file in sorted(set(self._files.values()) - set(self.reached)):
            try:
                tree = self._parse(file)
            except ValueError:
                continue
            for each in _imports(tree, file):
                yield file, each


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


def _imports_by_computed_name(tree: ast.AST) -> bool:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(
        _called(call) in _IMPORTERS
        and not (_called(call) == "import_module" and _is_literal(call.args))
        for call in calls
    )


def _is_literal(arguments: list[ast.expr]) -> bool:
    return len(arguments) == 1 and isinstance(arguments[0], ast.Constant)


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
