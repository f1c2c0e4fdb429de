# SPDX-License-Identifier: MIT
"""Which of the free devices a container should get."""

from collections.abc import Sequence

from .chips import Chips


def device_ids(address: str, shares: int) -> list[str]:
    """Return the names under which the kubelet knows a chip."""
    return [f"{address}#{n}" for n in range(shares)] if shares > 1 else [address]


def address_of(device: str) -> str:
    """Return the chip of such a name."""
    return device.partition("#")[0]


def in_order(chips: Chips, devices: Sequence[str]) -> list[str]:
    """Return the chips of some devices, each chain from left to right."""
    return sorted(set(map(address_of, devices)), key=lambda address: chips[address].place())


def _chains(chips: Chips, addresses: list[str]) -> list[list[str]]:
    chains: list[list[str]] = []
    for address in addresses:
        if not chains or chips[chains[-1][-1]].right() != address:
            chains.append([])
        chains[-1].append(address)
    return chains


def choose(chips: Chips, available: Sequence[str], required: Sequence[str],
           count: int) -> list[str]:
    """Prefer linked neighbours; then the least shared; then those that spare longer chains."""
    free: dict[str, list[str]] = {address: []
                                  for address in in_order(chips, [*available, *required])}
    for device in sorted(set(available) - set(required)):
        free[address_of(device)].append(device)
    held = set(map(address_of, required))
    chains = _chains(chips, list(free))
    width = count - len(required) + len(held)

    rows = [(chain[at:at + width], len(chain))
            for chain in chains for at in range(len(chain) - width + 1)]
    ranked = [(-sum(len(free[address]) for address in row), length, row)
              for row, length in rows if held <= set(row)]
    if ranked:
        wanted = min(ranked, key=lambda entry: entry[:2])[2]
    else:
        wanted = [address for chain in sorted(chains, key=len, reverse=True) for address in chain]

    # A second share of a chip comes only after a first of every other.
    turns = [(turn + (address in held), place, device) for place, address in enumerate(wanted)
             for turn, device in enumerate(free[address])]
    chosen = [*required, *(device for _, _, device in sorted(turns))][:count]
    return sorted(chosen, key=lambda device: chips[address_of(device)].place())
