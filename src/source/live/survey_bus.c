/* NVIDIA's devices, as the PCI bus and then the kernel module list them. */
#include "base/pci.h"
#include "base/text.h"
#include "model/snapshot.h"
#include "source/live/proctext.h"
#include "source/live/survey.h"
#include "source/live/sysroot.h"

#define BUS "/sys/bus/pci/devices"
#define MODULE_GPUS "/proc/driver/nvidia/gpus"

enum { NVIDIA = 0x10de };

static const char *path_of(const char *address, const char *file)
{
    return format(BUS "/%s/%s", address, file);
}

static const char *read_file(const char *address, const char *file)
{
    return sysroot_read(path_of(address, file));
}

/* Moves the pen to the card with this address, which is added if it is new. */
static bool move_to_card(struct pen *pen, struct texts *cards, const char *name)
{
    char address[PCI_ADDRESS_SIZE];
    size_t index = 0;

    if (!pci_address_parse(name, address))
        return false;
    while (index < cards->count && !equal(cards->at[index], address))
        index++;
    if (index == MAX_CARDS)
        return false;
    pen_move(pen, RECORD_CARD, index);
    if (index == cards->count) {
        add_text(cards, format("%s", address));
        pen_text(pen, "address", address);
    }
    return true;
}

static void describe_device(struct pen *pen, const char *address)
{
    pen_number(pen, "class_code", proctext_hex(read_file(address, "class")));
    pen_number(pen, "virtual_function", sysroot_has(path_of(address, "physfn")) ? 1 : UNKNOWN);
    pen_text(pen, "driver", sysroot_link_name(path_of(address, "driver")));
    pen_number(pen, "numa_node", to_integer(read_file(address, "numa_node")));
    pen_text(pen, "local_cpus", read_file(address, "local_cpulist"));
    pen_text(pen, "speed", read_file(address, "current_link_speed"));
    pen_text(pen, "max_speed", read_file(address, "max_link_speed"));
    pen_number(pen, "width", to_integer(read_file(address, "current_link_width")));
    pen_number(pen, "max_width", to_integer(read_file(address, "max_link_width")));
}

void survey_bus(struct pen *pen)
{
    struct texts devices = sysroot_list(BUS), cards = {0};

    for (size_t i = 0; i < devices.count; i++)
        if (proctext_hex(read_file(devices.at[i], "vendor")) == NVIDIA &&
            move_to_card(pen, &cards, devices.at[i]))
            describe_device(pen, devices.at[i]);
    /* This comes after the walk, so that one cut short never passes for a bus without GPUs. */
    pen_move(pen, RECORD_HOST, 0);
    pen_number(pen, "bus_devices", devices.count ? (int64_t)devices.count : UNKNOWN);
    pen_lift(pen);

    devices = sysroot_list(MODULE_GPUS);
    for (size_t i = 0; i < devices.count; i++) {
        const char *information =
            sysroot_read(format(MODULE_GPUS "/%s/information", devices.at[i]));

        if (move_to_card(pen, &cards, devices.at[i])) {
            pen_number(pen, "minor", to_integer(proctext_value(information, "Device Minor")));
            pen_text(pen, "uuid", proctext_value(information, "GPU UUID"));
        }
    }
    pen_lift(pen);
}
