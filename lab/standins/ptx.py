"""Reading PTX: kernels of straight-line integer code. Anything else is refused, valid or not."""

import re
from typing import NamedTuple

from lab.standins.cuda_errors import INVALID_PTX, CudaError

NAME = r"[A-Za-z_$%][\w$]*"
HEADER = r"\s*\.version\s+\d+\.\d+\s+\.target\s+sm_(\d+)\s+\.address_size\s+64\s"
ENTRY = rf"\s*(?:\.visible\s+)?\.entry\s+({NAME})\s*\(([^()]*)\)\s*\{{([^{{}}]*)\}}\s*"
NUMBER = r"(-?)(0[xX][0-9a-fA-F]+|0[0-7]*|[1-9]\d*)U?"
SPECIAL = {f"%{name}.{axis}" for name in ("tid", "ntid", "ctaid", "nctaid") for axis in "xyz"}
# Each instruction's kinds of type, and a letter for each operand. r is a register and v a register or a number, of the
# type's width; R and V are twice as wide. s is a shift's count, p a parameter, and a an address.
FORMS = {
    "ld.param": ("bus", "rp"),
    "ld.global": ("bus", "ra"),
    "st.global": ("bus", "av"),
    "cvta.to.global": ("u", "rr"),
    "mov": ("bus", "rv"),
    "not": ("b", "rv"),
    "shl": ("b", "rvs"),
    "shr": ("bus", "rvs"),
    "mul.wide": ("us", "Rvv"),
    "mad.wide": ("us", "RvvV"),
    "mad.lo": ("us", "rvvv"),
    **dict.fromkeys(("add", "sub", "mul.lo", "mul.hi"), ("us", "rvv")),
    **dict.fromkeys(("and", "or", "xor"), ("b", "rvv")),
}


class Operand(NamedTuple):
    """A number, plus the value of a register or a parameter if one is named."""

    name: str
    number: int
    bits: int


class Instruction(NamedTuple):
    """An operation on values of one type."""

    operation: str
    signed: bool
    bits: int
    operands: list[Operand]


class Kernel(NamedTuple):
    """An entry's parameters, with the width of each, and its code."""

    parameters: dict[str, int]
    code: list[Instruction]


def _match(pattern: str, text: str) -> tuple[str, ...]:
    if not (found := re.fullmatch(pattern, text.strip(), re.S)):
        raise CudaError(INVALID_PTX, f"can't read `{text.strip()}`")
    return found.groups("")


def _number(text: str) -> int:
    sign, digits = _match(NUMBER, text)
    return int(sign + digits, 8 if digits[0] == "0" and digits.isdigit() else 0)


def _declared(name: str, bits: int, known: dict[str, int]) -> str:
    if known.get(name) != bits:
        raise CudaError(INVALID_PTX, f"{name} is not declared with {bits} bits")
    return name


def _operand(letter: str, text: str, bits: int, registers: dict[str, int], parameters: dict[str, int]) -> Operand:
    if letter == "p":
        return Operand(_declared(_match(rf"\[\s*({NAME})\s*\]", text)[0], bits, parameters), 0, bits)
    if letter == "a":
        name, offset = _match(rf"\[\s*({NAME})\s*(?:\+([^\]]+))?\]", text)
        return Operand(_declared(name, 64, registers), _number(offset or "0"), 64)
    bits = 32 if letter == "s" else bits * 2 if letter.isupper() else bits
    if letter in "vVs" and re.fullmatch(NUMBER, text):
        return Operand("", _number(text), bits)
    return Operand(_declared(text, bits, registers), 0, bits)


def _instruction(statement: str, registers: dict[str, int], parameters: dict[str, int]) -> Instruction:
    operation, kind, width, rest = _match(r"([a-z.]+)\.([bus])(32|64)\b(.*)", statement)
    kinds, letters = FORMS.get(operation, ("", ""))
    texts, bits = [text.strip() for text in rest.split(",")], int(width)
    if kind not in kinds or len(texts) != len(letters) or (operation == "cvta.to.global" and bits != 64):
        raise CudaError(INVALID_PTX, f"no such instruction: `{statement}`")
    # Only mov can read a thread's place.
    readable = {**registers, **dict.fromkeys(SPECIAL, 32)} if operation == "mov" else registers
    operands = [
        _operand(letter, text, bits, readable if letter == "v" else registers, parameters)
        for letter, text in zip(letters, texts, strict=True)
    ]
    return Instruction(operation, kind == "s", bits, operands)


def _registers(statement: str) -> dict[str, int]:
    width, names = _match(r"\.reg\s+\.[bus](32|64)\s(.+)", statement)
    declared: dict[str, int] = {}
    for entry in names.split(","):
        name, count = _match(rf"({NAME})(?:<(\d+)>)?", entry)
        declared |= dict.fromkeys([f"{name}{index}" for index in range(int(count))] if count else [name], int(width))
    return declared


def _kernel(signature: str, body: str) -> Kernel:
    entries = signature.split(",") if signature.strip() else []
    pairs = [_match(rf"\.param\s+\.[bus](32|64)\s+({NAME})", entry) for entry in entries]
    kernel = Kernel({name: int(width) for width, name in pairs}, [])
    *statements, unfinished = (text.strip() for text in body.split(";"))
    if unfinished:
        raise CudaError(INVALID_PTX, f"no semicolon after `{unfinished}`")
    registers: dict[str, int] = {}
    for statement in statements:
        if statement.startswith(".reg"):
            registers |= _registers(statement)
        elif statement == "ret":
            kernel.code.append(Instruction("ret", False, 0, []))
        else:
            kernel.code.append(_instruction(statement, registers, kernel.parameters))
    return kernel


def parse(text: str, architecture: int) -> dict[str, Kernel]:
    """Return a module's kernels by name, for a card whose architecture is, say, 75."""
    text = re.sub(r"//[^\n]*|/\*.*?\*/", " ", text, flags=re.S)
    target, rest = _match(HEADER + "(.*)", text)
    if int(target) > architecture:
        raise CudaError(INVALID_PTX, f"sm_{target} is newer than the card")
    if stray := re.sub(ENTRY, "", rest):
        raise CudaError(INVALID_PTX, f"can't read `{stray}`")
    return {name: _kernel(signature, body) for name, signature, body in re.findall(ENTRY, rest)}
