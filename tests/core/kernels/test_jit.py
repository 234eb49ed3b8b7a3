import os
import shutil
import subprocess
import sys
from pathlib import Path

import coawilda

CALLER = """from coawilda.inner import inner
from coawilda.kernels.jit import kernel

@kernel
def outer():
    return inner()
"""
INNER = "from coawilda.kernels.jit import kernel\n\n@kernel\ndef inner():\n    return {}\n"


def package_in(folder):
    package = folder / "coawilda"
    (package / "kernels").mkdir(parents=True)
    for name in ("__init__.py", "kernels/__init__.py", "kernels/jit.py"):
        shutil.copy(Path(coawilda.__file__).parent / name, package / name)
    (package / "outer.py").write_text(CALLER)
    (package / "inner.py").write_text(INNER.format(1))
    return package


def result_and_cache_hits(folder, **variables):
    program = "from coawilda.outer import outer; print(outer(), len(outer.stats.cache_hits))"
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    return subprocess.check_output([sys.executable, "-B", "-c", program], cwd=folder, env=env, text=True).strip()


def test_the_cache_is_used_until_a_called_file_changes(tmp_path):
    package = package_in(tmp_path)
    assert [result_and_cache_hits(tmp_path) for _ in range(2)] == ["1 0", "1 1"]
    (package / "inner.py").write_text(INNER.format(2))
    assert result_and_cache_hits(tmp_path) == "2 0"


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    blocker = package_in(tmp_path) / "__pycache__"
    blocker.touch()  # a file in a folder's place stops root too
    assert result_and_cache_hits(tmp_path, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == "1 0"
