#include "hardware/xids.h"

#include "base/str.h"

static const struct xid xids[] = {
#define XID(code, rule, meaning) [code] = {XID_##rule, meaning},
#include "hardware/xids.def"
};

struct xid find_xid(int64_t code)
{
    return code >= 0 && code < (int64_t)COUNT(xids) ? xids[code] : (struct xid){0};
}

static enum action text_action(int64_t code, const char *detail)
{
    if (code == XID_CONTAINED)
        return find_nocase(detail, "Yes") ? ACTION_RESET : ACTION_NONE;
    if (code != XID_RECOVERY)
        return streq(detail, "Fatal") ? ACTION_RESET : ACTION_NONE;
    if (find_nocase(detail, "Reboot"))
        return ACTION_REBOOT;
    return find_nocase(detail, "Reset") || find_nocase(detail, "Drain") ? ACTION_RESET
                                                                        : ACTION_NONE;
}

enum action xid_action(int64_t code, const char *detail)
{
    switch (find_xid(code).rule) {
    case XID_TEXT:
        return text_action(code, detail);
    case XID_RESET:
        return ACTION_RESET;
    case XID_REBOOT:
        return ACTION_REBOOT;
    case XID_REPAIR:
        return ACTION_REPAIR;
    default:
        return ACTION_NONE;
    }
}

const char *action_name(enum action action)
{
    static const char *const names[] = {"none", "reset", "reboot", "repair"};

    return names[action];
}
