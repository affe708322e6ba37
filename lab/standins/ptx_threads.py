"""Running a kernel, one thread after another."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence

from lab.standins.cuda_memory import Memory
from lab.standins.ptx import Instruction, Kernel, Operand

# A result is cut to the width of its register afterwards, which is all that sets lo and wide apart.
ARITHMETIC: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("mov", "ld.param", "cvta.to.global"), operator.pos),
    **dict.fromkeys(("mul.lo", "mul.wide"), operator.mul),
    **dict.fromkeys(("mad.lo", "mad.wide"), lambda left, right, extra: left * right + extra),
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": lambda value, count: value << min(count % 2**32, 64),
    "shr": lambda value, count: value >> min(count % 2**32, 64),
}
# What a register holds before it is written, so that code which reads one does not pass by luck.
JUNK = 0xA5A5A5A5A5A5A5A5


def _read(operand: Operand, values: dict[str, int], signed: bool) -> int:
    value = (values.get(operand.name, JUNK) + operand.number) % (1 << operand.bits)
    return value - (1 << operand.bits) if signed and value >> (operand.bits - 1) else value


def _thread(code: list[Instruction], values: dict[str, int], memory: Memory) -> None:
    for operation, signed, bits, operands in code:
        if operation == "ret":
            return
        target, inputs = operands[0], [_read(operand, values, signed) for operand in operands[1:]]
        if operation == "st.global":
            memory.store(_read(target, values, False), bits // 8, inputs[0])
        elif operation == "ld.global":
            values[target.name] = memory.load(inputs[0], bits // 8)
        elif operation == "mul.hi":
            values[target.name] = inputs[0] * inputs[1] >> bits
        else:
            values[target.name] = ARITHMETIC[operation](*inputs)


def _places(name: str, shape: Sequence[int]) -> Iterator[dict[str, int]]:
    """Yield the special registers of each block of a grid, or of each thread of a block."""
    sizes = {f"%n{name}.{axis}": size for axis, size in zip("xyz", shape, strict=True)}
    for place in itertools.product(*map(range, shape)):
        yield sizes | {f"%{name}.{axis}": index for axis, index in zip("xyz", place, strict=True)}


def run(kernel: Kernel, arguments: Sequence[int], grid: Sequence[int], block: Sequence[int], memory: Memory) -> None:
    """Run every thread, or raise at the first that touches a bad address."""
    # A plain number is an operand with no name.
    shared = {"": 0, **dict(zip(kernel.parameters, arguments, strict=True))}
    threads = list(_places("tid", block))
    for of_block in _places("ctaid", grid):
        for of_thread in threads:
            _thread(kernel.code, shared | of_block | of_thread, memory)
