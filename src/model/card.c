#include "model/card.h"

#include <string.h>

#include "base/map.h"
#include "base/str.h"
#include "model/derive.h"

/* The last byte of a class code is not part of the class. PCI calls a switch an "other bridge". */
enum { CLASS_VGA = 0x0300, CLASS_3D = 0x0302, CLASS_NVSWITCH = 0x0680 };

bool card_is_switch(const struct card *card)
{
    return card->class_code / 0x100 == CLASS_NVSWITCH;
}

bool card_is_gpu(const struct card *card)
{
    return card->class_code / 0x100 == CLASS_VGA || card->class_code / 0x100 == CLASS_3D;
}

bool card_is_physical_gpu(const struct card *card)
{
    bool is_gpu = card->class_code == UNKNOWN ? card->minor != UNKNOWN || card->uuid || card->model
                                              : card_is_gpu(card);

    return is_gpu && card->address && card->virtual_function != 1;
}

bool card_is_for_cuda(const struct card *card)
{
    return !card->driver || streq(card->driver, "nvidia");
}

const struct card *gpu_card(const struct host *host, const struct gpu *gpu)
{
    for (size_t i = 0; i < host->card_count; i++)
        if (streq(host->cards[i]->address, gpu->pci_address))
            return host->cards[i];
    return &blank_card;
}

const struct gpu *card_gpu(const struct host *host, const struct card *card)
{
    for (size_t i = 0; i < host->gpu_count; i++)
        if (streq(host->gpus[i]->pci_address, card->address))
            return host->gpus[i];
    return NULL;
}

const char *card_uuid(const struct card *card)
{
    return starts_with(card->uuid, "GPU-") && !strchr(card->uuid, '?') ? card->uuid : NULL;
}

const char *card_device_file(const struct card *card)
{
    return card->minor >= 0 ? arena_printf("/dev/nvidia%" PRId64, card->minor) : NULL;
}

bool environment_may_hide(const struct host *host, const struct card *card)
{
    int64_t cards = 0, listed = 0;

    if (!host->CUDA_VISIBLE_DEVICES)
        return false;
    for (size_t i = 0; i < host->card_count; i++)
        cards += card_is_physical_gpu(host->cards[i]) && card_is_for_cuda(host->cards[i]);

    /* A list of every index hides nothing. The driver stops at the first item that is no GPU. */
    for (char **item = split(host->CUDA_VISIBLE_DEVICES, ','); *item; item++) {
        const char *text = trimmed(*item);
        int64_t index = to_integer(text);

        if (starts_with(text, "GPU-") && find_nocase(card_uuid(card), text))
            return false;
        if (!starts_with(text, "GPU-") && (index < 0 || index >= cards))
            break;
        listed += index >= 0;
    }
    return listed < cards;
}

bool is_disconnected(const struct card *card)
{
    enum { ALL_ONES = 255 };

    return card->width == UNKNOWN && card->max_width == ALL_ONES;
}

bool link_reads_dead(const struct card *card)
{
    if (streq(card->power_status, "suspended"))
        return false;
    if (card->width == UNKNOWN)
        return is_disconnected(card);
    return link_lanes(card->width) == UNKNOWN;
}

const char *subject_name(const struct subject *subject)
{
    if (subject->gpu)
        return subject->gpu->name;

    /* Release 1.0.0 did not save the model. */
    const struct gpu *gpu = subject->card->model ? NULL : card_gpu(subject->host, subject->card);
    return gpu && gpu_is_mig(gpu) == 0 ? gpu->name : subject->card->model;
}

const char *subject_uuid(const struct subject *subject)
{
    return subject->gpu ? gpu_uuid(subject->gpu) : card_uuid(subject->card);
}

const char *subject_address(const struct subject *subject)
{
    return subject->gpu ? subject->gpu->pci_address : subject->card->address;
}

static int64_t device_id(const struct subject *subject)
{
    if (subject->card->device_id >= 0 && subject->card->device_id <= UINT16_MAX)
        return subject->card->device_id;

    const struct gpu *gpu = subject->gpu ? subject->gpu : card_gpu(subject->host, subject->card);
    int64_t both = gpu ? attr(gpu, ATTR_GPU_PCI_DEVICE_ID) : UNKNOWN;
    return (uint16_t)both == NVIDIA ? (int64_t)((uint32_t)both >> 16) : UNKNOWN;
}

const char *subject_pci_id(const struct subject *subject)
{
    int64_t id = device_id(subject);
    char text[] = "10de:0000";

    for (int digit = 0; digit < 4 && id != UNKNOWN; digit++)
        text[sizeof text - 2 - (size_t)digit] = "0123456789abcdef"[id >> 4 * digit & 15];
    return id == UNKNOWN ? NULL : intern_text(text);
}

const char *subject_chip(const struct subject *subject)
{
    return find_chip(device_id(subject)).name;
}

struct capability subject_capability(const struct subject *subject)
{
    return subject->gpu ? gpu_capability(subject->gpu) : find_chip(device_id(subject)).capability;
}

const char *gpu_title(const struct gpu *gpu)
{
    return gpu->pci_address ? arena_printf("GPU %d (%s)", gpu->index, gpu->pci_address)
                            : arena_printf("GPU %d", gpu->index);
}

const char *subject_title(const struct subject *subject)
{
    return subject->gpu ? gpu_title(subject->gpu)
                        : arena_printf("card %d (%s)", subject->index, subject->card->address);
}
