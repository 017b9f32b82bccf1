"""A wheel of the running installation, which carries the package and its default model to remote workers."""

import base64
import hashlib
import importlib.metadata
import zipfile
from pathlib import Path

PACKAGE_NAMES = ("beam_aao", "pipelines", "schemas", "udfs")
WHEEL_METADATA = b"Wheel-Version: 1.0\nGenerator: beam-aao\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def format_record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(output_directory: Path, needs_torch: bool = False) -> Path:
    """Write the wheel, from a checkout or an installed package alike, with no build tool and no network."""
    distribution = importlib.metadata.distribution("beam-aao")
    root = Path(__file__).parents[2]
    files = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for package_name in PACKAGE_NAMES
        for path in sorted((root / package_name).rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    stem = f"beam_aao-{distribution.version}"
    metadata = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
    if needs_torch:  # Beam installs a staged wheel without extras
        metadata = metadata.replace('; extra == "torch"', "")
    files[f"{stem}.dist-info/METADATA"] = metadata.encode()
    files[f"{stem}.dist-info/WHEEL"] = WHEEL_METADATA
    record_name = f"{stem}.dist-info/RECORD"
    files[record_name] = ("".join(format_record(*item) for item in files.items()) + f"{record_name},,\n").encode()
    wheel_path = output_directory / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return wheel_path
