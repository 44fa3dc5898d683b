"""What the headers promise a program's source, and abidiff cannot see.

That is the macros, the constants of no function's type, the members' names, and the channel's
structs, which no function takes.
"""

import re
import subprocess

# Their text is how they work, or changes with every release.
ANY_VALUE = re.compile(r"ERG_(API|BEGIN_DECLS|END_DECLS|VERSION\w*)|.*\)")
PADDING = {"reserved", "more_reserved"}
PROGRAM = """
#include <gpuerg/gpuerg.h>
#include <stdio.h>
#define CONSTANT(name) printf("constant " #name " %lld\\n", (long long)name)
#define MEMBER(type, name) printf("member " #type "." #name " at %zu\\n", offsetof(type, name))
#define SIZE(type) printf("size " #type " %zu\\n", sizeof(type))
int main(void) {
"""


def compiler(include, *options, source="#include <gpuerg/gpuerg.h>"):
    command = ["cc", "-std=c11", "-I", include, *options, "-x", "c", "-"]
    return subprocess.check_output(command, input=source, text=True, timeout=120)


def macros(include):
    for name, text in re.findall(r"^#define (ERG_\S+) ?(.*)", compiler(include, "-E", "-dM"), re.M):
        yield f"macro {name}" if ANY_VALUE.fullmatch(name) else f"macro {name} {text}"


def member_names(body):
    for declarator in re.split("[;,]", re.sub(r"\)\s*\(.*?\)|\[.*?\]", "", body, flags=re.S))[:-1]:
        yield re.findall(r"\w+", declarator)[-1]


def statements(code):
    yield from (f"CONSTANT({name});" for name in set(re.findall(r"\bERG_\w+", code)))
    for struct, body in re.findall(r"struct (erg_\w+) \{(.*?)\}", code, re.DOTALL):
        members = list(member_names(body))
        yield from (f"MEMBER({struct}, {member});" for member in members if member not in PADDING)
        if members[0] != "size":
            yield f"SIZE({struct});"


def listing(include, folder):
    code = compiler(include, "-E", "-P")
    compiler(include, "-o", folder / "names", source=PROGRAM + "\n".join(statements(code)) + "}")
    printed = subprocess.check_output([folder / "names"], text=True, timeout=120)
    names = {f"name {name}" for name in re.findall(r"\berg_\w+", code)}
    files = {f"header {path.name}" for path in include.glob("gpuerg/*.h")}
    return {*macros(include), *printed.splitlines(), *names, *files}
