"""The SIMD instruction set that native calls use."""

import os

from fuzzytext._native import _core

SUPPORTED = [isa for isa in _core.InstructionSet if _core.is_supported(isa)]


def _select_instruction_set() -> _core.InstructionSet:
    by_name = {isa.name: isa for isa in SUPPORTED}
    name = os.environ.get("FUZZYTEXT_ISA") or SUPPORTED[-1].name
    if name not in by_name:
        raise ValueError(f"FUZZYTEXT_ISA is {name!r}; on this CPU use one of {list(by_name)}")
    return by_name[name]


active = _select_instruction_set()
