"""Build both modules: python -m runtime.build"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# Before Numba starts, so that nothing is chosen for this processor.
os.environ |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_BOUNDSCHECK": "0"}

from llvmlite import binding

from domino_env._util.files import write_atomically
from domino_env.export.memory import SHARED_AT
from runtime import freshness, native, web
from runtime.entries import Entries
from runtime.lowering import TRIPLE, lower, symbol
from runtime.maths import LIBRARY

_FEATURES = "+bulk-memory,+bulk-memory-opt,+nontrapping-fptoint,+sign-ext"
# Browsers have vectors, but some of the runtimes that games embed do not.
_MODULES = {"web": (web.CALLS, f"{_FEATURES},+simd128"), "native": (native.CALLS, _FEATURES)}
_STACK = SHARED_AT * 3 // 4


def main() -> None:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    digest = freshness.digest()
    lowered = lower(str(_machine("").target_data), LIBRARY, web.CALLS, native.CALLS)
    for name, (calls, features) in _MODULES.items():
        module = _link(_compile(lowered.clone(), calls, _machine(features)), calls)
        write_atomically(freshness.BUILT / f"{name}.wasm", module)
        print(f"{name}.wasm: {len(module) / 1000:.0f} kB")
    write_atomically(freshness.CALLS, json.dumps(native.CALLS.described(), indent=1) + "\n")
    write_atomically(freshness.DIGEST_FILE, f"{digest}\n")


def _machine(features: str) -> Any:
    return binding.Target.from_triple(TRIPLE).create_target_machine("mvp", features, opt=3)


def _compile(module: Any, calls: Entries, machine: Any) -> bytes:
    """An object file in which only `calls` and the library keep their names."""
    names = {symbol(entry): name for name, entry in (LIBRARY | calls).items()}
    for each in (*module.functions, *module.global_variables):
        if each.name in names:
            each.name = names[each.name]
        elif not each.is_declaration:
            each.linkage = "internal"
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = binding.create_pass_builder(machine, tuning)
    manager = passes.getModulePassManager()
    manager.add_merge_functions_pass()
    manager.run(module, passes)
    return bytes(machine.emit_object(module))


def _link(code: bytes, calls: Entries) -> bytes:
    """The linker refuses a call to anything outside, and constants that reach the shared record."""
    options = ["--no-entry", "--strip-all", "--compress-relocations", "--stack-first"]
    options += [f"-zstack-size={_STACK}", f"--initial-memory={SHARED_AT}"]
    options += [f"--export={name}" for name in calls]
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "engine.o"), Path(folder, "engine.wasm")
        source.write_bytes(code)
        linker = [sys.executable, "-m", "ziglang", "wasm-ld"]
        subprocess.run([*linker, *options, source, "-o", out], check=True)
        return out.read_bytes()


if __name__ == "__main__":
    main()
