/* --health: runs the rows of checks.def, and names each result after its check and its subject. */
#include "check/health/health.h"

#include "base/arena.h"
#include "base/str.h"

static const struct health_check {
    const char *name;
    enum scope scope;
    enum health_level level;
    struct result *(*run)(const struct health *health);
} health_checks[] = {
#define HEALTH_CHECK(name, scope, level, function) {name, SCOPE_##scope, HEALTH_##level, function},
#include "check/health/checks.def"
};

static struct result *run_checks(const struct health *health, enum scope scope)
{
    struct result *results = NULL;

    for (const struct health_check *check = health_checks;
         check < health_checks + COUNT(health_checks); check++) {
        struct result *found = check->scope == scope && check->level <= health->checks->health
                                   ? check->run(health)
                                   : NULL;

        for (struct result *result = found; result; result = result->next) {
            result->check = or_else(result->check, check->name);
            if (!result->subject && scope != SCOPE_HOST &&
                (result->outcome == OUTCOME_FAIL || !health->checks->only_failures))
                result->subject = scope == SCOPE_GPU ? subject_title(health->subject)
                                                     : health->state->card->address;
            if (result->cause && !result->address && scope == SCOPE_GPU)
                failure_set_address(result, health->subject->gpu->pci_address);
        }
        results_add(&results, found);
    }
    return results;
}

static struct card_states selected_cards(const struct verdict *verdict)
{
    struct card_states cards = {0};

    for (size_t i = 0; i < verdict->cards.count; i++) {
        size_t gpu = 0;

        while (gpu < verdict->selected_count &&
               verdict->selected[gpu].card != verdict->cards.at[i].card)
            gpu++;
        if (gpu < verdict->selected_count)
            PUSH(cards.at, cards.count) = verdict->cards.at[i];
    }
    return cards;
}

struct result *check_health(const struct verdict *verdict, const struct checks *checks)
{
    struct health health = {.checks = checks,
                            .verdict = verdict,
                            .host = verdict->host,
                            .cards =
                                checks->devices.count ? selected_cards(verdict) : verdict->cards};
    struct result *results = run_checks(&health, SCOPE_HOST);

    for (size_t i = 0; i < health.cards.count; i++) {
        health.state = &health.cards.at[i];
        results_add(&results, run_checks(&health, SCOPE_CARD));
    }
    for (size_t i = 0; i < verdict->selected_count; i++) {
        health.subject = &verdict->selected[i];
        results_add(&results, run_checks(&health, SCOPE_GPU));
    }
    return results;
}
