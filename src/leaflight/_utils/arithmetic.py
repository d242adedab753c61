"""Formulas that users type. Their text is parsed into a tree of arithmetic, and is never run as code."""

import ast
from functools import lru_cache, partial
from typing import Any

import numpy as np

from leaflight._utils.errors import LeaflightError
from leaflight._utils.limits import check_limit

FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "abs": np.absolute,
    "min": np.minimum,
    "max": np.maximum,
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_DEEPEST = 150  # operations inside one another

# A term's name, a number, or a function followed by its arguments.
Tree = str | float | tuple[Any, ...]


@lru_cache(maxsize=1024)
def parse(formula: str, others: tuple[str, ...] = ()) -> Tree:
    """Parse a formula that holds nothing but terms, numbers, arithmetic and ``FUNCTIONS``.

    Calls of the functions named in ``others`` are allowed too, and have that name in the tree.
    """
    check_limit("characters in a formula", len(formula))
    try:
        return _tree(ast.parse(formula.strip().replace("^", "**"), mode="eval").body, _DEEPEST, others)
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
        raise LeaflightError(
            f"Cannot read the formula '{formula}'. Write it as in (R800 - R670) / (R800 + R670), with "
            f"numbers, + - * / ^, brackets and the functions {', '.join(FUNCTIONS)}.",
            code="bad-formula",
        ) from None


def _tree(node: ast.expr, depth: int, others: tuple[str, ...]) -> Tree:
    branch = partial(_tree, depth=depth - 1, others=others)
    match node if depth else None:
        case ast.Name(name):
            return name
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)], branch(left), branch(right)
        case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)], branch(operand)
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            if len(arguments) == FUNCTIONS[name].nin:
                return FUNCTIONS[name], *map(branch, arguments)
        case ast.Call(ast.Name(name), arguments, []) if name in others:
            return name, *map(branch, arguments)
    raise ValueError


@lru_cache(maxsize=1024)
def terms(tree: Tree) -> tuple[str, ...]:
    """List the names in a tree, each once."""
    if isinstance(tree, tuple):
        return tuple(dict.fromkeys(name for branch in tree[1:] for name in terms(branch)))
    return (tree,) if isinstance(tree, str) else ()
