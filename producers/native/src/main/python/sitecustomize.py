"""Found first on the PYTHONPATH that `chunkwatch run` sets. Loads our hook, then steps aside.

Even Python 2 must get through this file without a word.
"""

import os
import sys

folder = os.path.dirname(os.path.abspath(__file__))
if sys.hexversion >= 0x03060000:
    __import__("chunkwatch_hook")

# The job sees the path, and gets the sitecustomize, that it would have had without us.
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
ours = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", ours)
