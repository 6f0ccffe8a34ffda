"""Make slips mechanically from the model answers.

``python -m tests.lessons.slips [LESSON ...]`` prints what the checks say to all of them. Read that after
you change a judge: a test can tell that a slip fails, but not that its message is true.
"""

import ast
import copy
import sys
from collections import defaultdict
from functools import cache

import numpy as np
import plotly.graph_objects as go

from helpers.checks import Outcome, assess, plain
from helpers.checks.engine import silenced
from helpers.checks.variables import snapshot
from helpers.lessons import load_lesson
from tests.lessons.course import LESSONS, model_answers
from tests.lessons.given_cells import notebook_names

OPERATORS = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.Add: ast.Sub,
    ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.Pow: ast.Mult, ast.BitAnd: ast.BitOr,
    ast.NotEq: ast.Eq,
}  # fmt: skip
LOOKALIKES = {
    "any": "all", "mean": "sum", "sum": "mean", "std": "var", "maximum": "minimum", "iloc": "loc", "le": "lt",
    "nunique": "count", "KFold": "StratifiedKFold", "StratifiedKFold": "KFold", "GroupKFold": "KFold",
    "standard_normal": "random", "argsort": "sort",
}  # fmt: skip


def slips_of(code):
    """Every version of the code with one slip in it, under a description of that slip."""
    tree = ast.parse(code)
    variables = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    variables |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    slips = {}
    for position, node in enumerate(ast.walk(tree)):
        for changes in _changes(node, sorted(variables - {"_"})):
            slipped = copy.deepcopy(tree)
            changed = list(ast.walk(slipped))[position]
            vars(changed).update(changes)
            before, after = (" ".join(ast.unparse(each).split())[-70:] for each in (node, changed))
            slips[f"{node.lineno}:{node.col_offset} {before} -> {after}"] = ast.unparse(slipped)
    return slips


def _changes(node, variables):
    """New values for the fields of one node."""
    match node:
        case ast.Name(name, ast.Load()) if name in variables:
            at = variables.index(name)
            yield from (
                {"id": other}
                for other in sorted({variables[at - 1], variables[(at + 1) % len(variables)]} - {name})
            )
        case ast.Name(name) if name in LOOKALIKES:
            yield {"id": LOOKALIKES[name]}
        case ast.Attribute(attr=name) if name in LOOKALIKES:
            yield {"attr": LOOKALIKES[name]}
        case ast.Compare(left, [operator], [right]) if type(operator) in OPERATORS:
            yield {"ops": [OPERATORS[type(operator)]()]}
            yield {"left": right, "comparators": [left]}
        case ast.BinOp(op=operator) if type(operator) in OPERATORS:
            yield {"op": OPERATORS[type(operator)]()}
        case ast.UnaryOp(ast.USub()):
            yield {"op": ast.UAdd()}
        case ast.Constant(bool(value)):
            yield {"value": not value}
        case ast.Constant(int(value) | float(value)):
            yield {"value": value + 1 if isinstance(value, int) else value / 2}
        case ast.Constant(str(value)):
            yield {"value": value + "s"}
        case ast.Tuple([first, second, *rest]):
            yield {"elts": [second, first, *rest]}
        case ast.Call(_, arguments, keywords):
            yield from ({"keywords": [each for each in keywords if each is not one]} for one in keywords)
            if len(arguments) > 1:
                yield {"args": arguments[:-1]}
                yield {"args": [arguments[1], arguments[0], *arguments[2:]]}
        case ast.FunctionDef(body=[*start, last, ast.Return(value) as end]):
            yield {"body": [*start, last, ast.Expr(value)]}
            if isinstance(last, ast.For):
                loop = copy.copy(last)
                loop.body = [*last.body, end]
                yield {"body": [*start, loop]}


@cache
def given(lesson):
    with silenced():
        return notebook_names(lesson)


def tried(lesson, task_id, code):
    """The check's verdict on some code; None if its own cell fails, which the student sees there."""
    namespace = {name: snapshot(value) for name, value in given(lesson).items()}
    try:
        with silenced():
            exec(code, namespace)
    except Exception:
        return None, namespace
    return assess(load_lesson(lesson).task(task_id), namespace, seed=0), namespace


def result_on_lesson_data(lesson, task_id, namespace):
    """What an answer gives on the lesson's own data, which no check uses, as text to compare."""
    try:
        with silenced():
            result = eval(load_lesson(lesson).demos.get(task_id, task_id), namespace)
    except Exception as error:
        return repr(error)
    if isinstance(result, go.Figure):
        return result.to_json()
    if hasattr(result, "split"):
        return str(
            [np.asarray(test).tolist() for _, test in result] if not isinstance(result, str) else result
        )
    return str(result if hasattr(result, "minimize") else plain(result))


def hunt(lesson):
    for answer in model_answers(lesson):
        right = result_on_lesson_data(lesson, answer.task_id, tried(lesson, answer.task_id, answer.code)[1])
        told = defaultdict(list)
        for slip, code in slips_of(answer.code).items():
            verdict, namespace = tried(lesson, answer.task_id, code)
            if verdict is None:
                continue
            if verdict.outcome is not Outcome.CORRECT:
                told[verdict.message.partition("\n")[0]].append(slip)
            elif result_on_lesson_data(lesson, answer.task_id, namespace) != right:
                told["PASSES WITH ANOTHER RESULT"].append(slip)
        print(f"## {answer.task_id}")
        for message, slips in told.items():
            print(message, *slips, sep="\n    ", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or LESSONS:
        hunt(name)
