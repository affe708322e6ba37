/* libnvidia-ml.so.1, as far as NVIDIA's own container toolkit needs it. It knows what the lab's nvidia-smi says. */
#include <stdio.h>
#include <string.h>

#define QUERY "nvidia-smi --query-gpu=uuid,pci.bus_id,driver_version,name --format=csv,noheader"

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9 };
enum { MOST_CARDS = 16 };

struct card { char uuid[96], bus_id[32], driver[32], name[96]; };
struct pci { char short_id[16]; unsigned domain, bus, device, id, subsystem; char bus_id[32]; };

static struct card cards[MOST_CARDS];
static unsigned count;

static int text(char *to, unsigned room, const char *from)
{
    snprintf(to, room, "%s", from);
    return SUCCESS;
}

int nvmlInit(void)
{
    FILE *smi = count ? NULL : popen(QUERY, "r");
    for (struct card *card = cards; smi && count < MOST_CARDS; card++, count++)
        if (fscanf(smi, " %95[^,], %31[^,], %31[^,], %95[^\n]", card->uuid, card->bus_id, card->driver, card->name) != 4)
            break;
    if (smi)
        pclose(smi);
    return count ? SUCCESS : DRIVER_NOT_LOADED;
}

int nvmlShutdown(void) { return SUCCESS; }
const char *nvmlErrorString(int code) { return code == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Not Found"; }
int nvmlSystemGetDriverVersion(char *to, unsigned room) { return text(to, room, cards->driver); }
int nvmlDeviceGetCount(unsigned *found) { return *found = count, SUCCESS; }

int nvmlDeviceGetHandleByIndex(unsigned index, struct card **card)
{
    return index < count ? *card = cards + index, SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct card **card)
{
    for (*card = cards; *card < cards + count; ++*card)
        if (!strcmp((*card)->uuid, uuid))
            return SUCCESS;
    return NOT_FOUND;
}

int nvmlDeviceGetUUID(struct card *card, char *to, unsigned room) { return text(to, room, card->uuid); }
int nvmlDeviceGetName(struct card *card, char *to, unsigned room) { return text(to, room, card->name); }
int nvmlDeviceGetIndex(struct card *card, unsigned *index) { return *index = card - cards, SUCCESS; }
int nvmlDeviceGetMinorNumber(struct card *card, unsigned *minor) { return nvmlDeviceGetIndex(card, minor); }
int nvmlDeviceIsMigDeviceHandle(struct card *card, unsigned *is) { return *is = 0, SUCCESS; }
int nvmlDeviceGetMigMode(struct card *card, unsigned *current, unsigned *pending) { return NOT_SUPPORTED; }

int nvmlDeviceGetPciInfo(struct card *card, struct pci *pci)
{
    memset(pci, 0, sizeof *pci);
    sscanf(card->bus_id, "%x:%x:%x", &pci->domain, &pci->bus, &pci->device);
    text(pci->short_id, sizeof pci->short_id, card->bus_id + 4);
    return text(pci->bus_id, sizeof pci->bus_id, card->bus_id);
}
