"""Compile every .pyx under src/, and each kernel family once per instruction set."""

import os
import re
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

INSTRUCTION_SETS = {
    "avx512": "defined(__x86_64__)",
    "avx2": "defined(__x86_64__)",
    "sse41": "defined(__x86_64__)",
    "neon": "defined(__aarch64__)",
    "portable": "1",
}
# Results must not depend on what the compiler chooses to fuse.
C_FLAGS = ["-std=gnu11", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv"]
# These come last, so that a debugging build can turn optimisation down.
C_FLAGS += os.environ.get("TAMIS_CFLAGS", "").split()
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
CHECK_BOUNDS = bool(os.environ.get("TAMIS_CHECK_BOUNDS"))
N_JOBS = min(os.cpu_count() or 1, 16)
SHARED_RUNTIME = "tamis.core._cython_runtime"


def kernel_units(family: str) -> list[str]:
    """Write the one small C file per instruction set that compiles a family's kernels."""
    units = []
    for name, condition in INSTRUCTION_SETS.items():
        unit = Path("build/kernels", f"{family}_{name}.c")
        headers = [f"simd/{name}.h", f"kernels/{family}/kernels.c", "simd/end.h"]
        includes = "".join(f'#include "{header}"\n' for header in headers)
        text = f"#if {condition}\n{includes}#endif\n"
        if not unit.exists() or unit.read_text() != text:
            unit.parent.mkdir(parents=True, exist_ok=True)
            unit.write_text(text)
        units.append(unit.as_posix())
    return units


def extension(name: str, sources: list[str], depends: list[str]) -> Extension:
    return Extension(
        name,
        sources,
        depends=depends,
        include_dirs=["csrc"],
        extra_compile_args=C_FLAGS,
        libraries=["m"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )


def cython_module(source: Path) -> Extension:
    """A module links the kernel family that its `# kernels: NAME` line asks for."""
    name = ".".join(source.relative_to("src").with_suffix("").parts)
    sources, depends = [source.as_posix()], list(Path("csrc/simd").iterdir())
    for family in re.findall(r"^# kernels: (\w+)$", source.read_text("utf-8"), re.MULTILINE):
        sources += kernel_units(family)
        depends += Path("csrc/kernels", family).iterdir()
    return extension(name, sources, [path.as_posix() for path in depends])


def compiled_modules() -> list[Extension]:
    modules = [cython_module(source) for source in sorted(Path("src").rglob("*.pyx"))]
    modules.sort(key=lambda module: -len(module.sources))  # the slowest to compile go first
    modules.append(extension(SHARED_RUNTIME, ["src/tamis/core/_cython_runtime.c"], []))
    return cythonize(
        modules,
        nthreads=N_JOBS,
        build_dir="build/cython",
        include_path=["src"],
        shared_utility_qualified_name=SHARED_RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECK_BOUNDS,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    )


if __name__ == "__main__":  # Cython's worker processes import this file
    setup(
        ext_modules=compiled_modules(),
        options={
            "build_ext": {"parallel": N_JOBS},
            "bdist_wheel": {"py_limited_api": "cp311"} if STABLE_ABI else {},
        },
    )
