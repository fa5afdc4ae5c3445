"""The network namespace. A host's code runs nowhere else."""

import os
import socket
from collections.abc import Sequence


def isolated(command: Sequence[str]) -> list[str]:
    """The command, run in a new network namespace with loopback up."""
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    return [*unshare, "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh", *command]


def require_isolation() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("the network has more than loopback, so no host may run")
