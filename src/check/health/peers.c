/*
 * Whether one GPU is cut off from its peers. Sound machines have NVLink only within pairs or fours,
 * peers on one socket only, or none; but none joins three like GPUs and leaves out just one.
 */
#include "base/str.h"
#include "check/health/rates.h"
#include "model/derive.h"
#include "model/stages.h"

/* Copies across sockets run at about half the rate, and are still alike. */
enum { LEAST_OTHERS = 3, LIKE_PERCENT = 45, CUT_OFF_DIVISOR = 3 };

/* The slowest copy among the others, or UNKNOWN unless all are peers at like rates. */
static int64_t rate_among(const struct gpu *const *others, size_t count)
{
    int64_t slowest = INT64_MAX, fastest = 0;

    for (size_t from = 0; from < count && slowest != UNKNOWN; from++)
        for (size_t to = 0; to < count; to++) {
            int64_t rate = from == to ? slowest : peer_rate(others[from], others[to]->index);

            slowest = MIN(slowest, rate);
            fastest = from == to ? fastest : MAX(fastest, rate);
        }
    return 100 * (double)slowest >= LIKE_PERCENT * (double)fastest ? slowest : UNKNOWN;
}

struct result *check_peers(const struct health *health)
{
    const struct gpu *gpu = health->subject->gpu, *others[MAX_GPUS];
    int64_t best = UNKNOWN;
    size_t count = 0;

    if (!stage_passed(gpu, STAGE_P2P))
        return NULL;
    for (size_t i = 0; i < health->host->gpu_count; i++) {
        const struct gpu *other = health->host->gpus[i];

        /* Its fast peer may be one that was not copied to. */
        if (gpu->peers && list_has(gpu->peers, other->index) &&
            peer_rate(gpu, other->index) == UNKNOWN)
            return NULL;
        best = MAX(best, peer_rate(gpu, other->index));
        if (are_alike(gpu, other) && stage_passed(other, STAGE_P2P))
            others[count++] = other;
    }

    int64_t usual = count >= LEAST_OTHERS ? rate_among(others, count) : UNKNOWN;
    if (usual == UNKNOWN)
        return NULL;
    if (best == UNKNOWN)
        return failure_new(CAUSE_peers_cut_off,
                           arena_printf("%s has no peer, but the %zu other GPUs of its model copy "
                                        "to one another at %.1f GB/s",
                                        subject_title(health->subject), count,
                                        (double)usual / 1000));
    if (best < usual / CUT_OFF_DIVISOR)
        return too_slow(health, CAUSE_peers_cut_off,
                        arena_printf("%s copies to its peers at %.1f GB/s at best, but the %zu "
                                     "other GPUs of its model reach %.1f GB/s",
                                     subject_title(health->subject), (double)best / 1000, count,
                                     (double)usual / 1000));
    return result_new(OUTCOME_PASS, "as well connected as the other GPUs of its model");
}
