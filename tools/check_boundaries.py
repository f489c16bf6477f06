"""Refuses a private module, name or attribute that is used outside the folder that defines it.

    python tools/check_boundaries.py

A folder may use what is private to itself and to the folders that it lies in, short of the root
package. Attributes are checked twice: by mypy's types, and where those say nothing, by name, which
must be assigned on `self`, or declared in a class or module, somewhere in those folders.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("tecs", "voxolith")
# Underscored members that the standard library documents, and two of numba's with no other way in.
FOREIGN = {"_exit", "_asdict", "_fields", "_getframe", "_make", "_replace"}
FOREIGN |= {"_getvalue", "_index_key"}
FOREIGN |= {"_close_event", "_core", "_hazmat", "_receive_buffer"}  # and likewise qh3's

Folder = tuple[str, ...]


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.startswith("__") and name != "_"


def _within_reach(folder: Folder) -> list[Folder]:
    return [folder, *(folder[:depth] for depth in range(2, len(folder)))]


def _definitions(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef):
            for statement in node.body:
                if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                    yield statement.name
                elif isinstance(statement, ast.Assign | ast.AnnAssign):
                    for name in ast.walk(statement):
                        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                            yield name.id
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            if isinstance(node.ctx, ast.Store):
                yield node.attr
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "_set":  # a frozen object's
            yield from (part.value for part in node.args if isinstance(part, ast.Constant))


def _imported(node: ast.AST, folder: Folder) -> Iterator[Folder]:
    """Yield the full dotted names that a statement, or a call of `lazy_module`, brings in."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield tuple(alias.name.split("."))
    elif isinstance(node, ast.ImportFrom):
        base = folder[: len(folder) - node.level + 1] if node.level else ()
        module = tuple(node.module.split(".")) if node.module else ()
        for alias in node.names:
            yield (*base, *module, alias.name)
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "lazy_module":
        text = ast.unparse(node.args[0]).lstrip("f").strip("'\"")
        yield tuple(text.replace("{__package__}", ".".join(folder)).split("."))


def faults(root: Path, packages: Iterable[str]) -> list[str]:
    """Return a line for each use of something private from outside its folder."""
    packages = tuple(packages)
    paths = sorted(path for package in packages for path in (root / package).rglob("*.py"))
    trees = {path.relative_to(root): ast.parse(path.read_bytes()) for path in paths}
    defined: defaultdict[Folder, set[str]] = defaultdict(set)
    for path, tree in trees.items():
        defined[path.parent.parts].update(_definitions(tree))
    found = []
    for path, tree in trees.items():
        folder = path.parent.parts
        reach = _within_reach(folder)
        known = FOREIGN.union(*(defined[each] for each in reach))
        for node in ast.walk(tree):
            place = f"{path.as_posix()}:{getattr(node, 'lineno', 0)}"
            if (
                isinstance(node, ast.Attribute)
                and _is_private(node.attr)
                and node.attr not in known
            ):
                found.append(f"{place}: {ast.unparse(node)} belongs to another folder")
            for name in _imported(node, folder):
                private = [depth for depth, part in enumerate(name) if _is_private(part)]
                if name[0] in packages and private:
                    owner = name[: private[0]]
                    if not (root.joinpath(*owner)).is_dir():  # a private name of a public module
                        owner = owner[:-1]
                    if owner not in reach:
                        found.append(f"{place}: {'.'.join(name)} belongs to another folder")
    return found


def typed_faults(root: Path, packages: Iterable[str]) -> list[str]:
    """Find the attributes that pass `faults` only because their folder has one of the same name."""
    from mypy import build, find_sources, nodes, options, types
    from mypy.server.subexpr import get_subexpressions

    settings = options.Options()
    settings.export_types = settings.preserve_asts = settings.ignore_missing_imports = True
    settings.incremental = False
    sources = find_sources.create_source_list([str(root / name) for name in packages], settings)
    built = build.build(sources, settings)
    paths = {source.module: Path(source.path).relative_to(root) for source in sources}
    found = []
    for module, path in paths.items():
        for node in get_subexpressions(built.files[module]):
            if not (isinstance(node, nodes.MemberExpr) and _is_private(node.name)):
                continue
            holder = types.get_proper_type(built.types.get(node.expr))
            for kind in holder.items if isinstance(holder, types.UnionType) else [holder]:
                kind = types.get_proper_type(kind)
                if not isinstance(kind, types.Instance):
                    continue
                owner = kind.type.get_containing_type_info(node.name)
                home = paths.get(owner.module_name) if owner else None
                if home and home.parent.parts not in _within_reach(path.parent.parts):
                    found.append(f"{path}:{node.line}: {node.name} belongs to {owner.fullname}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT, PACKAGES) + typed_faults(ROOT, PACKAGES)) or 0)
