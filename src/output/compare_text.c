/* --compare for people: the like hosts, then the odd, the failed and the missing. */
#include "base/hostlist.h"
#include "base/str.h"
#include "compare/compare.h"
#include "fields/value.h"
#include "output/grid.h"

static void write_totals(const struct output_context *output)
{
    const struct comparison *found = output->comparison;
    struct strbuf trouble = {0};

    if (found->odd_hosts.count)
        strbuf_add_item(&trouble, ", ", arena_printf("%zu odd", found->odd_hosts.count));
    if (found->failed_hosts.count)
        strbuf_add_item(&trouble, ", ", arena_printf("%zu failed", found->failed_hosts.count));
    if (found->missing_hosts.count)
        strbuf_add_item(&trouble, ", ", arena_printf("%zu missing", found->missing_hosts.count));
    fprintf(output->out, "%s in %s: ", plural(output->verdicts->count, "host"),
            plural(found->group_count, "group"));
    write_styled(output, trouble.text ? STYLE_BAD : STYLE_GOOD, or_else(trouble.text, "none odd"));
    if (found->untested_hosts.count)
        fprintf(output->out, ", %zu untested", found->untested_hosts.count);
    if (found->lone_hosts.count)
        fprintf(output->out, ", %zu with no similar host", found->lone_hosts.count);
    fputc('\n', output->out);
}

static struct grid groups_of_hosts(const struct comparison *found, bool alone)
{
    struct grid grid = {.columns = 4, .indent = 2};

    for (size_t i = 0; i < found->group_count; i++) {
        const struct host_group *group = found->groups[i];
        struct strvec hosts =
            alone ? (struct strvec){(const char *[]){group->hosts[0]->verdict->label}, 1}
                  : group->like;

        if (group->is_alone != alone || !hosts.count)
            continue;
        grid_text(&grid, STYLE_PLAIN, group->name);
        grid_add(&grid, (struct cell){plural(group->usual_gpus, "GPU"), STYLE_PLAIN, true});
        grid_add(&grid, (struct cell){plural(hosts.count, "host"), STYLE_PLAIN, true});
        grid_text(&grid, alone ? STYLE_WARN : STYLE_GOOD, hostlist_fold(hosts));
    }
    return grid;
}

static void add_outlier(struct grid *grid, const struct outlier *odd)
{
    const char *usual = value_short(odd->field, odd->usual),
               *found = value_short(odd->field, odd->found);

    if (streq(usual, found)) {
        usual = value_long(odd->field, odd->usual);
        found = value_long(odd->field, odd->found);
    }
    if (odd->why)
        found = arena_printf("%s (%s)", found, odd->why);
    else if (odd->field->traits & TRAIT_MEASURED)
        found = arena_printf("%s (%.0f%% below)", found,
                             100 - 100 * (double)odd->found.number / (double)odd->usual.number);
    grid_text(grid, STYLE_BAD, hostlist_fold(odd->hosts));
    grid_text(grid, STYLE_PLAIN, or_else(odd->gpus, "-"));
    grid_text(grid, STYLE_PLAIN, odd->field->name);
    grid_text(grid, STYLE_PLAIN,
              odd->tie && !odd->group->is_one_host ? arena_printf("%s (a tie)", usual) : usual);
    grid_text(grid, STYLE_PLAIN, found);
}

static struct grid odd_hosts(const struct comparison *found)
{
    static const char *const titles[] = {"HOSTS", "GPU", "FIELD", "USUAL", "FOUND"};
    struct grid grid = {.columns = COUNT(titles), .indent = 2};

    for (size_t i = 0; i < COUNT(titles) && found->outlier_count; i++)
        grid_text(&grid, STYLE_HEAD, titles[i]);
    for (size_t i = 0; i < found->outlier_count; i++)
        add_outlier(&grid, found->outliers[i]);
    return grid;
}

static struct grid failed_hosts(const struct comparison *found)
{
    struct grid grid = {.columns = 3, .indent = 2};

    for (size_t i = 0; i < found->failure_count; i++) {
        grid_text(&grid, STYLE_BAD, hostlist_fold(found->failures[i]->hosts));
        grid_text(&grid, STYLE_PLAIN, cause_name(found->failures[i]->failure));
        grid_text(&grid, STYLE_PLAIN, found->failures[i]->failure->message);
    }
    return grid;
}

static struct grid side_by_side(const struct comparison *found)
{
    struct grid grid = {.indent = 2};

    /* Row 0 has the models' names. */
    for (size_t row = 0; row <= found->side_by_side.count && found->side_by_side.count; row++) {
        const struct field *field = row ? found->side_by_side.at[row - 1] : NULL;

        grid_text(&grid, STYLE_PLAIN, field ? field->name : "");
        for (size_t g = 0; g < found->group_count; g++)
            for (size_t m = 0; m < found->groups[g]->model_count; m++) {
                const struct model *model = found->groups[g]->models[m];

                if (field)
                    grid_text(&grid, value_style(field, model->usual[row - 1]),
                              value_short(field, model->usual[row - 1]));
                else
                    grid_text(&grid, STYLE_HEAD, model->name);
            }
        grid.columns = row ? grid.columns : grid.count;
    }
    return grid;
}

void write_compare_text(const struct output_context *output)
{
    const struct comparison *found = output->comparison;
    struct grid notes = {.columns = 1, .indent = 2};

    for (size_t i = 0; i < found->notes.count; i++)
        grid_text(&notes, STYLE_PLAIN, found->notes.at[i]);

    write_totals(output);
    write_section(output, "Alike", groups_of_hosts(found, false));
    write_section(output, "No similar host to compare with", groups_of_hosts(found, true));
    write_section(output, "With an untested GPU", hostlist_grid(found->untested_hosts, STYLE_WARN));
    write_section(output, "Odd", odd_hosts(found));
    write_section(output, "Failed", failed_hosts(found));
    write_section(output, "Missing", hostlist_grid(found->missing_hosts, STYLE_BAD));
    write_section(output, "Notes", notes);
    write_section(output, "Side by side", side_by_side(found));
}
