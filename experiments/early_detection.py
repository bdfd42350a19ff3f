"""Early detection (DRNN paper, section 3.3): starts the Figure 4 script.

It takes the options of `rumor-keras reproduce`. If the package is not installed, run.py first sets
up the project's environment, and the experiment runs there.
"""

import importlib.util
import runpy
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    if importlib.util.find_spec("rumor_keras") and importlib.util.find_spec("tensorflow"):
        runpy.run_path(str(HERE / "08_figure4.py"), run_name="__main__")
    else:
        sys.argv[1:1] = ["reproduce", "figure4"]
        runpy.run_path(str(HERE.parent / "run.py"), run_name="__main__")
