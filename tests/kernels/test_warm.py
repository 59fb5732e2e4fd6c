import subprocess
import sys

# In a process of its own, where no other test has run a kernel.
SCRIPT = """
import importlib, pathlib, types
import spacy_crf_ko
from spacy_crf_ko.cli.warm import warm
from spacy_crf_ko.kernels.compiling import Kernel

warm()
package, kernels = pathlib.Path(spacy_crf_ko.__file__).parent, set()
for path in package.rglob("*.py"):
    if b"kernel\\n" in path.read_bytes().replace(b"\\r", b""):
        module = importlib.import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        kernels |= {value for value in vars(module).values() if isinstance(value, Kernel)}
assert len(kernels) > 50

def names(code):
    inner = (names(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)

def callees(kernel):
    used, scope = names(kernel.py_func.__code__), kernel.py_func.__globals__
    scopes = [scope, *(vars(scope[name]) for name in used if isinstance(scope.get(name), types.ModuleType))]
    return {scope[name] for scope in scopes for name in used if isinstance(scope.get(name), Kernel)}

reached = [kernel for kernel in kernels if kernel.signatures]
for kernel in reached:
    reached += callees(kernel).difference(reached)
print(*sorted(f"{kernel.py_func.__module__}.{kernel.__name__}" for kernel in kernels.difference(reached)))
"""


def test_warm_leaves_no_kernel_out():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not done.stdout.strip(), f"Make spacy_crf_ko/cli/warm.py reach {done.stdout}"
