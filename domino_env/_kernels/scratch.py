"""Copies of a table or a match to try moves on, in code that may not allocate."""

from typing import TYPE_CHECKING, Any

from numba.core import cgutils
from numba.extending import intrinsic


def _scratch_copy(_: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(record))
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, args[0], cgutils.intp_t(1), record.size)
        return copy

    return record(record), emit


if TYPE_CHECKING:

    def scratch_copy(record: Any) -> Any:
        """A copy on the stack. It lasts until the caller returns, or runs this line again."""

else:
    scratch_copy = intrinsic(_scratch_copy)
