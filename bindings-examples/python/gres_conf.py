"""Prints this node's lines of Slurm's gres.conf, for its NVIDIA and AMD cards.

Slurm numbers cores in its own way, so Cores= is left out. So are cards that MIG divides."""

import re
import socket
import sys

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

FLAGS = {"nvidia": "nvidia_gpu_env", "amdgpu": "amd_gpu_env"}

# The scan asks the drivers for the direct links.
card_list = Gpu.CardList.get_default()
card_list.scan()

# Links= counts the cards in the order of their addresses.
cards = sorted((card for card in card_list if card.kernel_driver in FLAGS
                and card.kind != Gpu.CardKind.INTEGRATED and not card.mig_enabled),
               key=lambda card: card.pci_address or "")

lines = []
for card in cards:
    file = card.compute_node if card.kernel_driver == "nvidia" else card.render_node
    if file is None:
        sys.exit(f"{card.id} has no device file. Run “gpudev check”.")

    model = re.sub(r"[^a-z0-9]+", "_", (card.name or "gpu").lower()).strip("_")
    links = ",".join(str(-1 if other == card else card.count_direct_links(other))
                     for other in cards)
    lines.append(f"NodeName={socket.gethostname().partition('.')[0]} Name=gpu Type={model} "
                 f"File={file} Links={links} Flags={FLAGS[card.kernel_driver or '']}")

print("\n".join(lines) or "# This node has no GPU for Slurm.")
