# SPDX-License-Identifier: MIT
"""Checks that the driver's files depend on each other in one direction."""

import graphlib
import os
import re
from collections.abc import Iterator, Mapping

# A file may include those of its own layer and of the layers after it.
LAYERS = ("", "xh2a", "drm", "monitor", "core", "core/recovery",
          "core/link", "core/sched", "core/mem", "core/base", "hw",
          "compat", "compat/missing/linux")
FRONT_ENDS = LAYERS[:LAYERS.index("core")]
# All that the front ends may include of the core and the layers below it.
API = {f"core/{name}.h" for name in
       ("buffer", "client", "device", "front", "job", "lease", "monitor",
        "shared", "status", "stream")}


def included(name: str, sources: Mapping[str, str]) -> Iterator[str]:
    for header in re.findall(r'^#include "(.*)"', sources[name], re.M):
        beside = os.path.join(os.path.dirname(name), header)
        if beside in sources or header in sources:
            yield beside if beside in sources else header


def wrong_includes(sources: Mapping[str, str]) -> Iterator[str]:
    for name in sources:
        layer = os.path.dirname(name)
        for header in included(name, sources):
            other = os.path.dirname(header)
            if LAYERS.index(other) < LAYERS.index(layer):
                yield f"{name}: includes {header}, of a layer above it"
            elif layer in FRONT_ENDS and other not in FRONT_ENDS \
                    and header not in API:
                yield f"{name}: includes {header}, which is not the core's API"


def circles(sources: Mapping[str, str]) -> Iterator[str]:
    """A header declares its own file's functions, so a call needs an include."""
    calls = {name: {header[:-1] + "c" for header in included(name, sources)
                    if header[:-1] != name[:-1]}
             for name in sources if name.endswith(".c")}
    try:
        graphlib.TopologicalSorter(calls).prepare()
    except graphlib.CycleError as error:
        yield "these files call each other: " + " ".join(error.args[1])


def check(sources: Mapping[str, str]) -> str:
    """The findings for these texts, by their paths within kernel/."""
    found = [f"{name}: is in no layer" for name in sources
             if os.path.dirname(name) not in LAYERS]
    found = found or [*wrong_includes(sources), *circles(sources)]
    found += [f"{name}: only core/sched/phase.c may change a job's phase"
              for name, text in sources.items()
              if re.search(r"job->phase =[^=]", text)
              and name != "core/sched/phase.c"]
    return "".join(f"kernel/: {line}\n" for line in found)
