"""Takes the place of the bootstrap script that ansible-test downloads, so that a package index is all it needs."""

import subprocess
import sys

subprocess.run([sys.executable, "-m", "ensurepip"], check=True)
subprocess.run([sys.executable, "-m", "pip", "install", *(word for word in sys.argv if "==" in word)], check=True)
