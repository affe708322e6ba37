"""As much of protobuf's wire format as the kubelet's plugins need: strings and nested messages."""


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _read_varint(message: bytes, position: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte = message[position]
        number, shift, position = number | (byte & 0x7F) << shift, shift + 7, position + 1
        if byte < 0x80:
            return number, position


def field(number: int, value: str | bytes) -> bytes:
    """Encode one field."""
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def strings(*values: str) -> bytes:
    """Encode a message whose fields are these, from number 1 on."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


def repeated(message: bytes, number: int) -> list[bytes]:
    """Return every value of a field."""
    values, position = [], 0
    while position < len(message):
        tag, position = _read_varint(message, position)
        length, position = _read_varint(message, position)
        if tag & 7 == 2:
            if tag >> 3 == number:
                values.append(message[position : position + length])
            position += length
        elif tag & 7:
            raise ValueError(f"unsupported wire type {tag & 7}")
    return values
