"""Names an NVIDIA card's model and architecture from its PCI device id."""

UNKNOWN = "unknown"

# NVIDIA promises no ranges. These fit every Fermi or later GPU of the public PCI id list; the first match wins.
_ARCHITECTURES = (
    (0x0000, 0x133F, "Kepler"),  # and anything older, which shares the range
    (0x15C0, 0x15FF, "Pascal"),
    (0x1720, 0x173F, "Pascal"),
    (0x1340, 0x17FF, "Maxwell"),
    (0x1B00, 0x1D7F, "Pascal"),
    (0x1D80, 0x1DFF, "Volta"),
    (0x1E00, 0x1FFF, "Turing"),
    (0x2180, 0x21FF, "Turing"),
    (0x2080, 0x20FF, "Ampere"),
    (0x2200, 0x227F, "Ampere"),
    (0x2400, 0x25FF, "Ampere"),
    (0x2300, 0x23FF, "Hopper"),
    (0x2680, 0x28FF, "Ada"),
    (0x2900, 0x2FFF, "Blackwell"),
    (0x3180, 0x33FF, "Blackwell"),
)

# Common server cards, since a bare host often has no PCI id list, or an old one.
_MODELS = {
    "Tesla K80": "102d",
    "Tesla M10": "13bd",
    "Tesla M40": "17fd",
    "Tesla M60": "13f2",
    "Tesla P100": "15f7 15f8 15f9",
    "Tesla P4": "1bb3",
    "Tesla P40": "1b38",
    "Tesla V100": "1db1 1db2 1db3 1db4 1db5 1db6 1db7 1db8 1df5",
    "Tesla V100S": "1df6",
    "Tesla T4": "1eb8",
    "A10": "2236",
    "A10G": "2237",
    "A30": "20b7",
    "A40": "2235",
    "A100": "20b0 20b1 20b2 20b3 20b5 20f1",
    "A800": "20bd 20f3 20f5 20f6",
    "H20": "230e 2329 232c",
    "H100": "2321 2330 2331 2336 2337 2338 2339 233d",
    "H200": "2335 233b",
    "H800": "2322 2324 233a",
    "GH200": "2342 2348",
    "L4": "27b8",
    "L20": "26b7 26ba",
    "L40": "26b5",
    "L40S": "26b9",
    "B200": "2901 2909",
    "B300": "3182",
    "GB10": "2e12",
    "GB300": "31a1 31c2 31c3",
    "GB200": "2941",
    "RTX A6000": "2230",
    "RTX 6000 Ada": "26b1",
    "RTX PRO 6000": "2bb1 2bb4 2bb5",
    "GeForce RTX 2080 Ti": "1e04 1e07",
    "GeForce RTX 3090": "2204",
    "GeForce RTX 4090": "2684",
    "GeForce RTX 5090": "2b85 2b87",
}
# The least GiB that a model has, and the ids of its larger kinds.
_GIB = {
    **{"Tesla P4": 7, "Tesla T4": 14, "Tesla P100": 11, "Tesla V100": 15, "Tesla V100S": 31, "Tesla P40": 22},
    **{"A10": 22, "A10G": 22, "A30": 23, "A40": 44, "A100": 39, "A800": 39, "RTX A6000": 44, "RTX 6000 Ada": 44},
    **{"L4": 22, "L20": 44, "L40": 44, "L40S": 44, "H20": 94, "H100": 79, "H800": 79, "GH200": 94, "H200": 139},
    **{"B200": 178, "GB200": 178, "RTX PRO 6000": 94, "GeForce RTX 3090": 23, "GeForce RTX 4090": 23},
    **{"B300": 266, "GB300": 250, "GB10": 100, "GeForce RTX 5090": 31, "GeForce RTX 2080 Ti": 10},
    **{"232c": 139, "2909": 160},
    **{"1db5": 31, "1db6": 31, "20b2": 79, "20b5": 79, "20f3": 79, "20f5": 79},
}


def least_memory_mib(device: str) -> int:
    """Estimate a card's memory from below, for a host whose driver can't be asked yet."""
    return 1024 * (_GIB.get(device) or _GIB.get(model(device, ""), 2))


def architecture(device: str) -> str:
    number = int(device, 16)
    return next((name for first, last, name in _ARCHITECTURES if first <= number <= last), UNKNOWN)


def model(device: str, pci_ids: str) -> str:
    """Name the card from our table, then from the text of the host's pci.ids, then by its id."""
    for name, devices in _MODELS.items():
        if device in devices.split():
            return name
    for line in pci_ids.partition("\n10de ")[2].splitlines()[1:]:
        if line[:1] not in ("\t", "#"):
            break
        if line.startswith("\t" + device):
            return line[5:].strip().rpartition("[")[2].rstrip("]")
    return "NVIDIA 10de:" + device
