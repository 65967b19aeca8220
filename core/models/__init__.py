"""Language models behind one engine protocol, and the encoders that score text."""

import os

# Torch's idle threads spin for milliseconds by default, which starves the app beside them.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
# Large tensors on huge pages: page faults otherwise take a tenth of the time to read a prompt.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
