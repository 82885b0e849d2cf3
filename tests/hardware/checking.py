"""What the checks on a real GPU share."""

LOAD = """
import torch
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
print(flush=True)
while True:
    a @ a
"""

failures = []


def check(what, ok, detail=""):
    print("ok  " if ok else "FAIL", what, detail, flush=True)
    if not ok:
        failures.append(what)
