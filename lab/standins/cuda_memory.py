"""A context's allocations. Only the bytes that were written take room, so a huge one costs nothing."""

from lab.standins.cuda_errors import ILLEGAL_ADDRESS, INVALID_VALUE, MISALIGNED_ADDRESS, CudaError

# Above 32 bits, so that a pointer that was cut short is caught.
FIRST = 0x7F00_0000_0000
GAP = 2 << 20


class Memory:
    """Each allocation's size by its address, and the bytes in them."""

    def __init__(self) -> None:
        self.sizes: dict[int, int] = {}
        self.written: dict[int, int] = {}
        self.next = FIRST

    def allocate(self, size: int) -> int:
        """Return an address that was never used before."""
        address, self.next = self.next, self.next + (size // GAP + 2) * GAP
        self.sizes[address] = size
        return address

    def free(self, address: int) -> None:
        """End an allocation."""
        if not self.sizes.pop(address, 0):
            raise CudaError(INVALID_VALUE)

    def _span(self, address: int, size: int, error: int) -> range:
        if not any(start <= address and address + size <= start + length for start, length in self.sizes.items()):
            raise CudaError(error)
        return range(address, address + size)

    def _word(self, address: int, size: int) -> range:
        span = self._span(address, size, ILLEGAL_ADDRESS)
        if address % size:
            raise CudaError(MISALIGNED_ADDRESS)
        return span

    def _bytes(self, span: range) -> bytes:
        return bytes(self.written.get(address, 0) for address in span)

    def copy(self, address: int, size: int) -> bytes:
        """Read for the host."""
        return self._bytes(self._span(address, size, INVALID_VALUE))

    def load(self, address: int, size: int) -> int:
        """Read for a kernel."""
        return int.from_bytes(self._bytes(self._word(address, size)), "little")

    def store(self, address: int, size: int, value: int) -> None:
        """Write for a kernel."""
        content = (value % 256**size).to_bytes(size, "little")
        self.written.update(zip(self._word(address, size), content, strict=True))
