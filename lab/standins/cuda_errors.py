"""The results of CUDA's driver API that the lab can give."""

INVALID_VALUE, OUT_OF_MEMORY, NOT_INITIALIZED = 1, 2, 3
DEVICE_UNAVAILABLE, NO_DEVICE, INVALID_DEVICE = 46, 100, 101
INVALID_CONTEXT, INVALID_PTX, INVALID_HANDLE, NOT_FOUND = 201, 218, 400, 500
ILLEGAL_ADDRESS, MISALIGNED_ADDRESS = 700, 716
SYSTEM_NOT_READY, DRIVER_MISMATCH, UNKNOWN = 802, 803, 999


class CudaError(Exception):
    """A call's failure."""

    def __init__(self, code: int, detail: str = "") -> None:
        super().__init__(f"{code} {detail}".strip())
        self.code = code
