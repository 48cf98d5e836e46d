"""Writing a shard as a compressed `.npz` file, a few rows at a time.

`numpy.savez_compressed` would need each whole array at once, and zlib is slower than the games are.
"""

import io
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray


def pack_shard(columns: Mapping[str, Iterable[NDArray[Any]]], rows: int, compress: bool) -> bytes:
    """The file, from each array's `rows` in parts."""
    packed, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(packed, "w", method, compresslevel=1) as archive:
        for name, parts in columns.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                if compress:  # the same format, and zipfile has no public way to choose its maker
                    vars(file)["_compressor"] = isal_zlib.compressobj(1, wbits=-15)
                for index, part in enumerate(parts):
                    if index == 0:
                        header = np.lib.format.header_data_from_array_1_0(part)
                        header["shape"] = rows, *part.shape[1:]
                        np.lib.format.write_array_header_1_0(file, header)
                    file.write(part.ravel().data.cast("B"))
    return packed.getvalue()
