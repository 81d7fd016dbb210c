"""A copy of the zoo after a refactoring that keeps every bug: more statements, other names."""

import ast
import importlib
import random
import shutil
from pathlib import Path

import recon_props.zoo

_NOISE = ("str(self)", "_noted = [len(repr(1))]", "self.touched = True")
_RENAMED = {"lock": "guard", "balances": "totals", "journal": "book", "floors": "limits"}


class _Editor(ast.NodeTransformer):
    def __init__(self, rng):
        self.rng = rng

    def visit_Attribute(self, node):
        node.attr = _RENAMED.get(node.attr, node.attr)
        return self.generic_visit(node)

    def visit_Call(self, node):
        for keyword in node.keywords if getattr(node.func, "id", "") == "replace" else ():
            keyword.arg = _RENAMED.get(keyword.arg, keyword.arg)
        return self.generic_visit(node)

    def visit_ClassDef(self, node):
        for field in (each.target for each in node.body if isinstance(each, ast.AnnAssign)):
            field.id = _RENAMED.get(field.id, field.id)
        return self.generic_visit(node)

    def visit_FunctionDef(self, node):
        self.generic_visit(node)
        node.name = _RENAMED.get(node.name, node.name)
        if node.args.args and node.args.args[0].arg == "self":
            for inner in list(ast.walk(node)):
                body = getattr(inner, "body", None)
                for _ in range(self.rng.randrange(3) if isinstance(body, list) else 0):
                    statement = ast.parse(self.rng.choice(_NOISE)).body[0]
                    body.insert(self.rng.randrange(len(body) + 1), statement)
        return node

    visit_AsyncFunctionDef = visit_FunctionDef


def edited_zoo(folder, seed):
    """The name of a package in `folder`, which must be on `sys.path`."""
    name, rng = f"edited_zoo_{seed}", random.Random(seed)
    skipped = shutil.ignore_patterns("__pycache__", "sql")
    shutil.copytree(Path(recon_props.zoo.__file__).parent, folder / name, ignore=skipped)
    for path in sorted((folder / name).rglob("*.py")):
        tree = ast.parse(path.read_text().replace("recon_props.zoo", name))
        path.write_text(ast.unparse(_Editor(rng).visit(tree)))
    importlib.invalidate_caches()
    return name


def run_reproducer(text):
    names = {}
    exec(text, names)
    next(test for name, test in names.items() if name.startswith("test_"))()
