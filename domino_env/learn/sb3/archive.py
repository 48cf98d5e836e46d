"""Reading a model that Stable-Baselines3 saved. Its own `load` unpickles, which can run code."""

import base64
import io
import pickletools
import zipfile
import zlib
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from domino_env._util.files import PathLike, read_bytes
from domino_env._util.parsing import decode, parse
from domino_env.errors import InvalidBot
from domino_env.networks.files import MAX_BYTES

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_TOO_LARGE = f"it unpacks to more than the limit of {MAX_BYTES // 2**20} MB"


def read_archive(path: PathLike) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    """The settings of a saved model, with its pickled parts left as text, and its weights."""
    members = _unzip(read_bytes(path, MAX_BYTES), ("data", "policy.pth"))
    settings = parse(decode(members["data"]))
    if not isinstance(settings, dict):
        raise InvalidBot("its data is not a Stable-Baselines3 model's")
    _unzip(members["policy.pth"], ())  # it is a zip too, and torch sets no limit on its size
    try:
        weights = torch.load(io.BytesIO(members["policy.pth"]), "cpu", weights_only=True)
    except Exception:  # torch has no one error for a bad file
        weights = None
    if not isinstance(weights, dict) or not all(map(_is_plain, weights, weights.values())):
        raise InvalidBot("its policy.pth is damaged, or holds more than plain tensors")
    if 4 * sum(weight.numel() for weight in weights.values()) > MAX_BYTES:
        raise InvalidBot(_TOO_LARGE)
    return settings, weights


def read_floats(pickled: Any) -> NDArray[np.float32] | None:
    """The entries of a float32 array in the settings, found in its pickle without running it."""
    try:
        opcodes = pickletools.genops(base64.b64decode(pickled[":serialized:"]))
        arguments = [argument for _, argument, _ in opcodes]
        data = max((each for each in arguments if isinstance(each, bytes | bytearray)), key=len)
        return np.frombuffer(data, np.float32) if "f4" in arguments else None
    except (KeyError, TypeError, ValueError):
        return None


def _unzip(data: bytes, names: tuple[str, ...]) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InvalidBot(_TOO_LARGE)
            if missing := [name for name in names if name not in sizes]:
                raise InvalidBot(f"it has no {missing[0]}: give the zip that model.save() wrote")
            # A bounded read, since a zip can understate its sizes.
            return {name: archive.open(name).read(sizes[name]) for name in names}
    except InvalidBot:
        raise
    except _ZIP_ERRORS as error:
        raise InvalidBot(f"it is damaged, or not a zip that model.save() wrote ({error})") from None


def _is_plain(name: object, weight: object) -> bool:
    return (
        isinstance(name, str)
        and isinstance(weight, torch.Tensor)
        and (weight.is_floating_point() or weight.dtype == torch.int64)
        and weight.layout == torch.strided
        and weight.is_cpu
    )
