"""Early detection (DRNN paper, section 3.3): starts the Figure 4 script.

Takes the options of `rumor-keras reproduce`. Where the package is not installed, it hands over to
the environment that `make setup` made.
"""

import importlib.util
import runpy
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    if importlib.util.find_spec("rumor_keras") and importlib.util.find_spec("tensorflow"):
        runpy.run_path(str(HERE / "08_figure4.py"), run_name="__main__")
    else:
        set_up = subprocess.call(["make", "--silent", "-C", str(HERE.parent), "setup"])
        python = HERE.parent / ".venv" / "bin" / "python"
        sys.exit(set_up or subprocess.call([python, HERE / "08_figure4.py", *sys.argv[1:]]))
