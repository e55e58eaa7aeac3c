"""The code through which the runtime calls a target, and a loaded target calls weft."""

from header import NOTICE, comment, returns, service_slot, signature
from schema import Node, is_optional, parts, services


def arguments(node: Node) -> str:
    return ", ".join(param.attrib["name"] for param in parts(node))


def table_parameter(table: Node) -> str:
    return f"const {table.get('name')} *slots"


def call(table: Node, group: Node, slot: Node) -> str:
    name = slot.attrib["name"]
    made = f"slots->{name}({arguments(slot)})"
    absent, result = "0", f"return {made};"
    if returns(slot) == "void":
        absent, result = "", f"{made};"
    elif returns(slot) == "weft_status":
        absent = f'wf_slot_absent("{name}")'
        result = f'return wf_slot_ended("{name}", {made});'
    guard = f"if (!slots->{name})\nreturn {slot.get('default', absent)};\n" * is_optional(group)
    head = signature(slot, f"wf_target_{name}", table_parameter(table))
    begin = f'WF_DEFAULT_FPENV;\nWF_IN_SLOT("{name}");'
    return f"static inline {head} {{\n{guard}{begin}\n{result}\n}}\n"


def check_heads(table: Node) -> tuple[str, str]:
    stem, parameter = table.attrib["name"].replace("weft_", "wf_", 1), table_parameter(table)
    return f"const char *{stem}_missing({parameter})", f"uint32_t {stem}_lacks({parameter})"


def check_functions(table: Node) -> str:
    missing, lacks = "", ""
    for group in parts(table):
        names = [slot.attrib["name"] for slot in parts(group)]
        if capability := group.get("capability"):
            lacks += f"if (!slots->{' || !slots->'.join(names)})\nlacking |= {capability};\n"
            continue
        for name in names:
            # An optional group is filled whole or not at all.
            others = " || ".join(f"slots->{other}" for other in names if other != name)
            if others or not is_optional(group):
                wanted = f" && ({others})" * is_optional(group)
                missing += f'if (!slots->{name}{wanted})\nreturn "{name}";\n'
    missing_head, lacks_head = check_heads(table)
    return (
        f"{missing_head} {{\n{missing}return NULL;\n}}\n\n"
        f"{lacks_head} {{\nuint32_t lacking = 0;\n{lacks}return lacking;\n}}\n"
    )


def header(root: Node) -> str:
    tables = root.findall("table")
    missing, lacks = (";\n".join(heads) for heads in zip(*map(check_heads, tables)))
    calls = "\n".join(call(t, group, s) for t in tables for group in parts(t) for s in parts(group))
    return f"""{comment(["Every call from the runtime to a target.", NOTICE])}\
#ifndef WEFT_RUNTIME_DEVICE_DISPATCH_H
#define WEFT_RUNTIME_DEVICE_DISPATCH_H

#include <weft/target.h>

#include "base/fpenv.h"
#include "runtime/device/slot.h"

extern const weft_service_table wf_services;

/* The name of a function that the table needs and leaves NULL, or NULL. */
{missing};

/* The capabilities for which the table has no functions. */
{lacks};

{calls}
#endif
"""


def source(root: Node) -> str:
    slots = ["fail", "error", "error_status", *map(service_slot, services(root))]
    filled = "".join(f".{slot} = weft_{slot},\n" for slot in slots)
    checks = "\n".join(map(check_functions, root.findall("table")))
    return f"""{comment([NOTICE])}#include "runtime/device/dispatch.h"

const weft_service_table wf_services = {{
WEFT_TABLE(weft_service_table),
{filled}}};

{checks}"""


def forwarders(root: Node) -> str:
    functions = "\n".join(
        f"{signature(f, f.attrib['name'])} {{\n"
        f"{'return ' * (returns(f) != 'void')}wf_loader->{service_slot(f)}({arguments(f)});\n}}\n"
        for f in services(root)
    )
    purpose = "Goes with loadable.c: the calls of weft/target.h, for a target that weft loads."
    return f"""{comment([purpose, NOTICE])}#include <weft/target.h>

extern const weft_service_table *wf_loader;

{functions}"""
