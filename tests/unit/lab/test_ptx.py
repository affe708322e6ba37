"""The lab's interpreter of PTX."""

import struct

import pytest

from lab.standins import ptx, ptx_threads
from lab.standins.cuda_errors import CudaError
from lab.standins.cuda_memory import Memory

MODULE = """
.version 3.2
.target sm_35
.address_size 64
.visible .entry main(.param .u64 out, .param .u32 given) {
    .reg .b32 %r<4>;  // %r0 to %r3
    .reg .b64 %rd<3>, wide;
    ld.param.u64 %rd0, [out];
    cvta.to.global.u64 %rd1, %rd0;
    ld.param.u32 %r1, [given];
    BODY
    ret;
}
"""


def run(body, given=0, blocks=1, threads=1, size=8):
    memory = Memory()
    address = memory.allocate(size)
    kernel = ptx.parse(MODULE.replace("BODY", body), 75)["main"]
    ptx_threads.run(kernel, [address, given], (blocks, 1, 1), (threads, 1, 1), memory)
    return memory.copy(address, size)


def error(function, *arguments):
    with pytest.raises(CudaError) as caught:
        function(*arguments)
    return caught.value.code


@pytest.mark.parametrize(
    ("instruction", "given", "result"),
    [
        ("add.u32 %r2, %r1, 3", 0xFFFFFFFF, 2),
        ("add.s32 %r2, %r1, -1", 5, 4),
        ("sub.u32 %r2, %r1, 0x10", 15, 0xFFFFFFFF),
        ("mul.lo.u32 %r2, %r1, %r1", 0x10001, 0x20001),
        ("mul.hi.u32 %r2, %r1, 4", 0xC0000000, 3),
        ("mad.lo.u32 %r2, %r1, 010, 1", 3, 25),
        ("shl.b32 %r2, %r1, 31", 3, 0x80000000),
        ("shl.b32 %r2, %r1, 32", 3, 0),
        ("shr.u32 %r2, %r1, 4", 0x80000000, 0x08000000),
        ("shr.s32 %r2, %r1, 4", 0x80000000, 0xF8000000),
        ("xor.b32 %r2, %r1, 6", 3, 5),
        ("and.b32 %r2, %r1, 6", 3, 2),
        ("or.b32 %r2, %r1, 6U", 3, 7),
        ("not.b32 %r2, %r1", 1, 0xFFFFFFFE),
        ("st.global.u32 [%rd1+4], %r1; ld.global.u32 %r2, [%rd1+4]", 9, 9),
    ],
)
def test_arithmetic_wraps_at_the_width_of_its_type(instruction, given, result):
    assert run(f"{instruction}; st.global.u32 [%rd1], %r2;", given)[:4] == struct.pack("<I", result)


@pytest.mark.parametrize(("kind", "result"), [("u", 0x1FFFFFFFE), ("s", -2)])
def test_a_wide_product_keeps_its_sign_and_upper_half(kind, result):
    body = f"mul.wide.{kind}32 wide, %r1, 2; st.global.u64 [%rd1], wide;"
    assert run(body, 0xFFFFFFFF) == struct.pack("<q", result)


def test_each_thread_knows_its_place():
    body = """mov.u32 %r0, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x; mad.lo.u32 %r0, %r0, %r2, %r3;
        mad.wide.u32 %rd2, %r0, 4, %rd1; st.global.u32 [%rd2], %r0;"""
    assert run(body, blocks=2, threads=3, size=24) == struct.pack("<6I", *range(6))


def test_nothing_runs_after_ret():
    assert run("ret; st.global.u32 [%rd1], 1;") == bytes(8)


@pytest.mark.parametrize(
    "body",
    [
        "mad.low.u32 %r2, %r1, %r1, %r1;",
        "xor.u32 %r2, %r1, %r1;",
        "add.u32 %r4, %r1, 1;",
        "add.u32 %r2, %q1, 1;",
        "add.u32 %r2, %r1;",
        "add.u32 1, %r1, 1;",
        "add.u64 %rd2, %rd1, %r1;",
        "add.u32 %r2, %tid.x, 1;",
        "mov.u32 %tid.x, 1;",
        "mul.wide.u32 %r2, %r1, 4;",
        "ld.param.u32 %r2, [other];",
        "st.global.u32 [%r1], 1;",
        "add.u32 %r2, %r1, 09;",
        "add.u32 %r2, %r1, 1",
        "}",
    ],
)
def test_bad_code_is_refused(body):
    assert error(run, body) == 218


@pytest.mark.parametrize("text", ["", MODULE.replace(".version 3.2", ""), MODULE.replace("sm_35", "sm_80")])
def test_a_module_needs_a_header_that_fits_the_card(text):
    assert error(ptx.parse, text.replace("BODY", ""), 75) == 218


@pytest.mark.parametrize(("offset", "code"), [(8, 700), (-4, 700), (2, 716)])
def test_a_store_must_be_aligned_and_inside_an_allocation(offset, code):
    assert error(run, f"st.global.u32 [%rd1+{offset}], 1;") == code
