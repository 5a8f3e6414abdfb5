/* Both lists of devices: that of --device, and CUDA_VISIBLE_DEVICES. */
#include "check/visible.h"
#include "fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct host *host = sample_fleet().hosts[0];
    struct selectors selectors = {0};

    host->CUDA_VISIBLE_DEVICES = text;
    environment_hides_all(host);
    environment_mistake(host);
    if (strlen(text) < size || selectors_parse(text, &selectors))
        return;
    query_add_selectors(&(struct query){0}, selectors, false);

    const char *error = select_gpus(host, selectors);
    require(error ? !host->selected_count : host->selected_count >= 1 && host->selected_count <= 2);
}
