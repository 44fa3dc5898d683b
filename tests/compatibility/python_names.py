"""Prints the Python package's public names and signatures.

Each parameter has its own line, so that a new one with a default only adds a line.
"""

import inspect
import pkgutil

import gpuerg

PROTOCOLS = {"enter", "exit", "aenter", "aexit", "call", "iter", "len", "getitem", "float"}

# The other classes are only handed out, so their constructors are private.
MADE_BY_USERS = {"Budget", "Energy", "Monitor"}


def signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}() takes {parameter.name} at {position}"
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{name}() takes {parameter.replace(annotation=parameter.empty)}"
    yield f"{name}() needs [{', '.join(p.name for p in parameters if p.default is p.empty)}]"


def members(name, kind):
    for base in kind.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in gpuerg.__all__:
            yield f"{name} is a {base.__name__}"
    ours = [base for base in kind.__mro__ if base.__module__.startswith("gpuerg")]
    for member in {key for base in ours for key in [*vars(base), *inspect.get_annotations(base)]}:
        value = inspect.getattr_static(kind, member, None)
        if member == "__init__" and name in MADE_BY_USERS:
            yield from signature(name, value)
        elif member.startswith("__") and member.strip("_") in PROTOCOLS:
            yield f"{name}.{member}"
        elif not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(value):
                yield from signature(f"{name}.{member}", value)


def listing():
    # By name alone, since they import their frameworks.
    modules = (module.name for module in pkgutil.iter_modules(gpuerg.__path__))
    yield from (name for name in modules if not name.startswith("_"))
    for name in [*gpuerg.__all__, "__version__"]:
        value = getattr(gpuerg, name)
        yield name
        if inspect.isclass(value):
            yield from members(name, value)
        elif callable(value):
            yield from signature(name, value)


if __name__ == "__main__":
    print(*listing(), sep="\n")
