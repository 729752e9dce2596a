"""Turn IR into object code, and object code into something to call."""

from collections.abc import Callable
from ctypes import CFUNCTYPE, c_int64, c_void_p
from typing import Any

import llvmlite
import llvmlite.binding as llvm

Processor = tuple[str, str, str]  # LLVM's triple, CPU name and features.

VERSION: str = llvmlite.__version__
LOCK: Any = llvm.ffi.lib._lock  # llvmlite holds it during every call into LLVM.

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


def describe_host() -> Processor:
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def compile_object(ir: str, target: Processor) -> bytes:
    """The IR is already vectorised and unrolled, so one cheap pass is all it needs."""
    with (
        llvm.create_context() as context,  # Its own, or constants would pile up for ever.
        llvm.parse_assembly(ir, context) as module,
        _machine(target) as machine,
        llvm.create_pipeline_tuning_options() as options,
        llvm.create_pass_builder(machine, options) as builder,
        llvm.create_new_module_pass_manager() as passes,
    ):
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()  # An exception now, in place of an abort later.
        passes.add_sroa_pass()
        passes.run(module, builder)
        return bytes(machine.emit_object(module))


class Library:
    """Object code loaded into this process, for as long as this object lives."""

    def __init__(self, object_code: bytes, target: Processor) -> None:
        # An engine owns its machine, so each needs a new one.
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(target))
        self._object_code = object_code  # LLVM does not copy it.
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self._addresses: dict[str, int] = {}  # Asking LLVM would wait for any compile to end.

    def address(self, name: str) -> int:
        if name not in self._addresses:
            self._addresses[name] = self._engine.get_global_value_address(name)
        return self._addresses[name]

    def function(self, name: str, integers: int) -> Callable[..., None]:
        """A function of a pointer and some int64s. The caller must keep this library alive."""
        return CFUNCTYPE(None, c_void_p, *[c_int64] * integers)(self.address(name))


def _machine(target: Processor) -> Any:
    triple, cpu, features = target
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=2, jit=True)
