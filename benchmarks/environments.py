"""Which libraries are timed, and the Python environment that each runs in."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
OURS = "augwise"

# The first pin is the library itself. With no pins it runs in the project's environment: torchvision is built
# against one version of PyTorch, so it has to be the project's.
PINS: dict[str, tuple[str, ...]] = {
    OURS: (),
    "albumentations": ("albumentations==2.0.8", "albucore==0.0.24", "simsimd==6.5.16", "stringzilla==5.3.2"),
    "albumentationsx": ("albumentationsx==2.5.1", "albucore==0.2.21", "numkong==7.8.7", "stringzilla==5.3.2"),
    "augrs-py": ("augrs-py==0.1.0",),
    "variopinta": ("variopinta==0.7.0",),
    "torchvision": (),
    "kornia": ("kornia==0.10.0", "kornia-rs==0.2.0"),
}


def python_for(library: str) -> Path:
    """The interpreter that has `library`, installing it on first use."""
    pins = PINS[library]
    if not pins:
        return Path(sys.executable)
    home = ROOT / ".peers" / library
    python, receipt = home / "bin" / "python", home / "installed.txt"
    shared = sysconfig.get_path("purelib")
    wanted = "\n".join([*pins, shared])
    if not (receipt.exists() and receipt.read_text() == wanted):
        print(f"Installing {pins[0]} into {home}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", str(python), "--disable-pip-version-check"]
        if subprocess.run([*pip, "install", "--quiet", "--no-deps", *pins], check=False).returncode:
            raise RuntimeError(f"pip could not install {pins[0]}")
        # A .pth entry comes after the environment's own packages: those win, and PyTorch, NumPy and OpenCV are shared.
        own = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
        (own / "project.pth").write_text(shared + "\n")
        receipt.write_text(wanted)
    return python
