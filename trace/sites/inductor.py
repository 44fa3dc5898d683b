"""Makes the code that Inductor generates say where each of its kernels came from.

The tracer runs this once the program starts to compile. Before each kernel, the generated code then
sets a variable, which the tracer reads from its frame: the path of modules below the one that is
running, an empty line, and the inlined frames. gpuerg/channel.h has the form of both.
"""

import collections
import functools
import gc
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

VARIABLE = "_gpuerg_origin"
FRAME = re.compile(r'^  File "(.+)", line (\d+), in (.+)$', re.MULTILINE)
# A node's stack trace ends in one. No other note on a node survives both autograd and every pass.
TAG = re.compile(r"^  \[origin (\w+)\]$", re.MULTILINE)
WRAPPED = re.compile("_orig_mod|_.*_wrapped_module")
# These launch nothing, but PyTorch does not count them as views.
RESHAPES = ("getitem", "_unsafe_view.default")

Located = tuple[Any, list[str]]  # a module, and the levels of its path

origins: dict[str, str] = {}  # by tag


def nodes_of(graph: Any) -> Iterator[Any]:
    for module in graph.modules():
        yield from getattr(getattr(module, "graph", None), "nodes", ())


def tag_of(node: Any) -> str:
    tags: list[str] = TAG.findall(node.meta.get("stack_trace") or "")
    return tags[-1] if tags else ""


def printable(name: str) -> str:
    return re.sub(r"[\0-\x1f]", " ", name)


def paths_within(root: Any) -> dict[int, Located]:
    """Each module by its id, with the levels that chain.c would give it."""
    found: dict[int, Located] = {id(root): (root, [])}
    queue = collections.deque(found.values())
    while queue:
        parent, levels = queue.popleft()
        children = vars(parent).get("_modules", {})
        are_alike = len(children) > 1 and len(set(map(type, children.values()))) == 1
        for key, child in children.items():
            if child is None or id(child) in found:
                continue
            is_wrapped = (
                WRAPPED.fullmatch(key) or type(parent).__name__ == "DistributedDataParallel"
            )
            level = [] if is_wrapped else ["*" * (are_alike and key.isdigit()) + printable(key)]
            found[id(child)] = child, levels + level
            queue.append(found[id(child)])
    return found


class ModulePaths:
    """From the module that is running, since like blocks share their compiled code."""

    def __init__(self, running: Any) -> None:
        self._running = running
        self._within: dict[int, dict[int, Located]] = {}
        self._alive: dict[int, Any] | None = None

    def _within_callers(self, address: int, callers: list[Located]) -> Located | None:
        for caller, levels in reversed(callers):
            if id(caller) not in self._within:
                self._within[id(caller)] = paths_within(caller)
            if found := self._within[id(caller)].get(address):
                return found[0], levels + found[1]
        return None

    def _module_at(self, address: int) -> Any:
        if self._alive is None:
            base = sys.modules["torch.nn"].Module
            self._alive = {id(o): o for o in gc.get_objects() if issubclass(type(o), base)}
        return self._alive.get(address)

    def of(self, node: Any) -> str:
        """A module that no caller holds is known by its class."""
        callers: list[Located] = [] if self._running is None else [(self._running, [])]
        path: list[str] = []
        for key, (_, kind) in node.meta.get("nn_module_stack", {}).items():
            number = key.partition("@")[0]
            address = int(number) if number.isdigit() else 0
            module, path = self._within_callers(address, callers) or (
                self._module_at(address),
                [*path, printable(kind.__name__)],
            )
            if module is not None:
                callers.append((module, path))
        return "\n".join(path)


def qualified_names(codes: list[Any]) -> dict[tuple[str, str, int], str]:
    """A trace has `forward`, where the tracer has `Block.forward`."""
    return {
        (code.co_filename, code.co_name, line): getattr(code, "co_qualname", code.co_name)
        for code in set(codes)
        for _, _, line in code.co_lines()
    }


def tag_nodes(running_module: Callable[[None], Any], graph: Any) -> None:
    """Dynamo traces in every run, however warm the caches are."""
    from torch._dynamo.symbolic_convert import tls

    running, names = running_module(None), {}
    if traced := getattr(tls, "current_tx", None):
        names = qualified_names(traced.output.tracing_context.traced_code)
        code = traced.f_code
        if code.co_argcount and code.co_varnames[0] not in code.co_cellvars:
            first = traced.f_locals.get(code.co_varnames[0])
            running = first if issubclass(type(first), sys.modules["torch.nn"].Module) else running
    paths = ModulePaths(running)
    for node in nodes_of(graph):
        if not node.op.startswith("call_"):
            continue
        trace = node.meta.get("stack_trace") or ""
        frames = (
            f"{printable(names.get((file, name, int(line)), name))}\t{printable(file)}\t{line}"
            for file, line, name in FRAME.findall(trace)
        )
        origin = paths.of(node) + "\n\n" + "\n".join(frames)
        tag = hashlib.sha256(ascii(origin).encode()).hexdigest()[:16]
        origins[tag] = origin
        node.meta["stack_trace"] = f"{trace}  [origin {tag}]\n"


def extend_cache_key(details: Any, graph: Any) -> None:
    """Else code would be loaded that has no origins, or those from before an edit."""
    tags = [] if graph is None else [tag_of(node) for node in nodes_of(graph)]
    if any(tags):
        details.gpuerg_origins = " ".join(tags)


def main_tag(kernel: Any) -> str:
    """That of a library's call or a template, or else the one with the most fused operators."""
    main = kernel.get_template_node() if kernel.is_template() else None
    parts = [part.node for part in kernel.get_nodes()] if main is None else [main]
    nodes = {node for part in parts if part is not None for node in part.get_origins()}
    tags = [
        tag
        for node in sorted(nodes)
        if not getattr(node.target, "is_view", False)
        and getattr(node.target, "__name__", "") not in RESHAPES
        and (tag := tag_of(node))
    ]
    if not tags:  # a copy into another layout
        tags = [tag for node in sorted(nodes) if (tag := tag_of(node))]
    # The origins of those two include what made their inputs.
    if kernel.is_extern() or main is not None:
        tags = tags[-1:]
    return max(reversed(tags), key=collections.Counter(tags).__getitem__, default="")


def write_origin(_: Any, kernel: Any) -> None:
    from torch._inductor.virtualized import V

    wrapper = V.graph.wrapper_code
    if wrapper.comment == "#":  # and not C++
        # A wrapper copies comments as they are, or else leaves them out.
        wrapper.make_comment(f"{VARIABLE} = {origins.get(main_tag(kernel), '')!a}")


def install(running_module: Callable[[None], Any], warn: Callable[[str], None]) -> None:
    def precede(kind: Any, name: str, action: Callable[[Any, Any], None]) -> None:
        """The action gets the method's first two arguments. The program goes on if it fails."""
        method = getattr(kind, name)

        @functools.wraps(method)
        def preceded(*arguments: Any, **options: Any) -> Any:
            try:
                action(*arguments[:2])
            except Exception as error:
                warn(ascii(error))
            return method(*arguments, **options)

        setattr(kind, name, preceded)

    @functools.cache
    def patch_inductor() -> None:
        """Only now, when the program is about to import it anyway."""
        from torch._inductor import codecache, compile_fx, scheduler  # noqa: F401

        precede(codecache.FxGraphHashDetails, "__init__", extend_cache_key)
        precede(scheduler.Scheduler, "enter_context", write_origin)

    def prepare(_: Any, graph: Any) -> None:
        patch_inductor()
        tag_nodes(running_module, graph)

    precede(sys.modules["torch"]._TorchCompileInductorWrapper, "__call__", prepare)
